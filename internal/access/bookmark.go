package access

import (
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A sealer encrypts bookmarks, which have columns that their query does not select.
type sealer struct {
	cipher.AEAD
	// nonceKey makes a nonce of the text, as random ones would limit how many bookmarks one secret can seal.
	nonceKey []byte
}

// newSealer makes up a secret if there is none.
func newSealer(secret Secret) (*sealer, error) {
	const keySize = 32
	keys, err := hkdf.Key(sha256.New, []byte(cmp.Or(string(secret), rand.Text())), nil, "freshet bookmarks", 2*keySize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCM(block)
	return &sealer{aead, keys[keySize:]}, err
}

// SealBookmark returns a feed's bookmark as the caller may see it.
func (c *Caller) SealBookmark(bookmark string) string {
	if c.IsOperator() {
		return bookmark
	}
	s, text := c.gate.sealer, []byte(bookmark)
	mac := hmac.New(sha256.New, s.nonceKey)
	mac.Write(text)
	nonce := mac.Sum(nil)[:s.NonceSize():s.NonceSize()]
	return base64.RawURLEncoding.EncodeToString(s.Seal(nonce, nonce, text, nil))
}

var errBookmark = refusal(sqlerr.InvalidParameterValue, "the feed's bookmark is not valid")

// OpenBookmark undoes SealBookmark. One that was sealed under another secret is none, so that its client can go on.
func (c *Caller) OpenBookmark(sealed string) (string, error) {
	if c.IsOperator() || sealed == "" {
		return sealed, nil
	}
	s := c.gate.sealer
	data, err := base64.RawURLEncoding.DecodeString(sealed)
	if err != nil || len(data) < s.NonceSize()+s.Overhead() {
		return "", errBookmark
	}
	text, _ := s.Open(nil, data[:s.NonceSize()], data[s.NonceSize():], nil) // it is empty if that fails
	return string(text), nil
}
