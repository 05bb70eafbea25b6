package builtin

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func init() {
	text, bytea := value.Text, value.Bytea
	for name, newHash := range map[string]func() hash.Hash{
		"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	} {
		function(name, bytea, bytea).infallible().unary(onText(func(s string) string { return digest(newHash(), s) }))
	}
	for _, t := range []*value.Type{text, bytea} {
		function("md5", text, t).infallible().unary(onText(func(s string) string {
			return hex.EncodeToString([]byte(digest(md5.New(), s)))
		}))
	}
	function("encode", text, bytea, text).binary(encodeBytes)
	function("decode", bytea, text, text).binary(decodeBytes)
	function("convert_to", bytea, text, value.Name).binary(convertEncoding)
	function("convert_from", text, bytea, value.Name).binary(convertEncoding)
	function("get_byte", value.Int4, bytea, value.Int4).binary(getByte)
}

func digest(h hash.Hash, s string) string {
	_, _ = io.WriteString(h, s) // a hash never fails
	return string(h.Sum(nil))
}

func unknownEncoding(name value.Value) error {
	return badParameter(`unrecognized encoding: "%s"`, name.Str())
}

func encodeBytes(_ *expr.Env, data, format value.Value) (value.Value, error) {
	const bytesPerLine = 57
	var out []byte
	switch rest := []byte(data.Str()); lowerASCII(format.Str()) {
	case "hex":
		out = hex.AppendEncode(out, rest)
	case "base64":
		for ; len(rest) >= bytesPerLine; rest = rest[bytesPerLine:] {
			out = append(base64.StdEncoding.AppendEncode(out, rest[:bytesPerLine]), '\n')
		}
		out = base64.StdEncoding.AppendEncode(out, rest)
	case "escape":
		for _, b := range rest {
			switch {
			case b == 0 || b >= 0x80:
				out = fmt.Appendf(out, `\%03o`, b)
			case b == '\\':
				out = append(out, b, b)
			default:
				out = append(out, b)
			}
		}
	default:
		return value.Null, unknownEncoding(format)
	}
	return sizedString(value.Borrow(out))
}

var dropBlanks = strings.NewReplacer(" ", "", "\t", "")

func decodeBytes(_ *expr.Env, text, format value.Value) (value.Value, error) {
	switch lowerASCII(format.Str()) {
	case "hex":
		return value.ParseHexBytes(text.Str())
	case "escape":
		return value.ParseEscapedBytes(text.Str())
	case "base64":
		data, err := base64.StdEncoding.DecodeString(dropBlanks.Replace(text.Str()))
		if err != nil {
			return value.Null, badParameter("invalid base64 sequence")
		}
		return value.String(value.Borrow(data)), nil
	}
	return value.Null, unknownEncoding(format)
}

func convertEncoding(_ *expr.Env, s, encoding value.Value) (value.Value, error) {
	if name := lowerASCII(encoding.Str()); name != "utf8" && name != "utf-8" && name != "unicode" {
		return value.Null, sqlerr.Unsupported(`encoding "%s"`, encoding.Str())
	}
	return s, value.CheckText(s.Str())
}

func getByte(_ *expr.Env, data, index value.Value) (value.Value, error) {
	s, i := data.Str(), int(index.Int())
	if i < 0 || i >= len(s) {
		return value.Null, sqlerr.New(sqlerr.ArraySubscriptError, "index %d out of valid range, 0..%d", i, len(s)-1)
	}
	return value.Int(int64(s[i])), nil
}
