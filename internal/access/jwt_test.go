package access

import (
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/named"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

const secret = "a-secret-that-has-thirty-two-bytes"

var here = netip.MustParseAddr("127.0.0.1")

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// tokenOf expires in an hour, unless the claims say otherwise.
func tokenOf(method jwt.SigningMethod, claims jwt.MapClaims) *jwt.Token {
	if _, ok := claims["exp"]; !ok {
		claims["exp"] = time.Now().Add(time.Hour).Unix()
	}
	return jwt.NewWithClaims(method, claims)
}

func signed(claims jwt.MapClaims) string {
	return must(tokenOf(jwt.SigningMethodHS256, claims).SignedString([]byte(secret)))
}

func TestWhichTokensAreValid(t *testing.T) {
	gate := must(New(t.Context(), Config{JWT: JWT{Secret: secret, Issuer: "us", Audience: "app"}}))
	with := func(name string, claim any) jwt.MapClaims {
		claims := jwt.MapClaims{"iss": "us", "aud": "app"}
		claims[name] = claim
		return claims
	}
	good, soon := with("sub", "ann"), time.Now().Add(time.Hour).Unix()
	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"good":             {signed(good), nil},
		"a numeric sub":    {signed(with("sub", 7)), nil},
		"two audiences":    {signed(with("aud", []string{"other", "app"})), nil},
		"expired":          {signed(with("exp", 1)), ErrExpired},
		"no expiry":        {signed(with("exp", nil)), errBadToken},
		"not yet":          {signed(with("nbf", soon)), errBadToken},
		"another issuer":   {signed(with("iss", "them")), errBadToken},
		"no audience":      {signed(with("aud", nil)), errBadToken},
		"another audience": {signed(with("aud", "other")), errBadToken},
		"too long":         {signed(with("pad", strings.Repeat("x", longestToken))), errBadToken},
		"another secret":   {must(tokenOf(jwt.SigningMethodHS256, good).SignedString([]byte("other"))), errBadToken},
		"unsigned":         {must(tokenOf(jwt.SigningMethodNone, good).SignedString(jwt.UnsafeAllowNoneSignatureType)), errBadToken},
		"the secret":       {secret, errBadToken},
	} {
		if caller, err := gate.Authenticate(t.Context(), c.token, here); !errors.Is(err, c.want) || err == nil && caller.IsOperator() {
			t.Errorf("%s gave %v, want %v", name, err, c.want)
		}
	}
}

func TestKeysComeFromAJWKSAndRotate(t *testing.T) {
	var published atomic.Value
	published.Store("not yet")
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, published.Load()) }))
	defer provider.Close()
	gate := must(New(t.Context(), Config{JWT: JWT{JWKS: provider.URL}}))
	sign := func(method jwt.SigningMethod, id string, key any) string {
		token := tokenOf(method, jwt.MapClaims{})
		token.Header["kid"] = id
		return must(token.SignedString(key))
	}
	encode := base64.RawURLEncoding.EncodeToString
	publish := func(id string) (token string) {
		public, private, _ := ed25519.GenerateKey(nil)
		published.Store(fmt.Sprintf(`{"keys": [{"kty": "OKP", "crv": "Ed25519", "kid": %q, "x": %q}, {"kty": "oct", "kid": "shared", "k": %q}]}`,
			id, encode(public), encode([]byte(secret))))
		return sign(jwt.SigningMethodEdDSA, id, private)
	}
	expect := func(what, token string, valid bool) {
		if _, err := gate.Authenticate(t.Context(), token, here); (err == nil) != valid {
			t.Errorf("%s gave %v", what, err)
		}
	}
	old := publish("old")
	expect("a key that was published after the start", old, true)
	expect("a new key", publish("new"), true)
	expect("a withdrawn key", old, false)
	expect("a published secret", sign(jwt.SigningMethodHS256, "shared", []byte(secret)), false)
	expect("another's key", sign(jwt.SigningMethodEdDSA, "new", ed25519.NewKeyFromSeed(make([]byte, 32))), false)
}

func userOf(t *testing.T, queries string, claims jwt.MapClaims) *Caller {
	gate := must(New(t.Context(), Config{JWT: JWT{Secret: secret}, Queries: must(named.Parse("app.sql", queries))}))
	return must(gate.Authenticate(t.Context(), signed(claims), here))
}

func TestClaimsAreBoundExactly(t *testing.T) {
	e := must(engine.Open(engine.Memory, engine.Options{}))
	defer e.Close()
	claims := jwt.MapClaims{
		"id": int64(1<<53 + 1), "https://a.example/role": "admin", "app": map[string]any{"teams": []int{1, 2}}, "none": nil,
	}
	for _, c := range []struct{ claim, test, code string }{
		{"id", "$c::bigint = 9007199254740993", ""},
		{"https://a.example/role", "$c = 'admin'", ""},
		{"app.teams", "2 = ANY($c)", ""},
		{"app.teams", "$c = 2", sqlerr.InsufficientPrivilege},
		{"none", "$c::text IS NULL", sqlerr.InsufficientPrivilege},
		{"id.missing", "$c::text IS NULL", sqlerr.InsufficientPrivilege},
		{"missing", "$c::text IS NULL", sqlerr.InsufficientPrivilege},
	} {
		queries := "-- query: q\n-- param: left_out?\n-- claim: c = " + c.claim + "\nSELECT 1 WHERE $left_out::int IS NULL AND " + c.test
		var result engine.Result
		st, err := userOf(t, queries, claims).Resolve(Request{Name: "q"})
		if err == nil {
			result, _, err = st.Run(t.Context(), e)
		}
		if c.code == "" && (err != nil || result.Rows.Len() != 1) || c.code != "" && !sqlerr.Is(err, c.code) {
			t.Errorf("%v gave %d rows and %v", c, result.Rows.Len(), err)
		}
	}
}

func TestARefreshKeepsTheSubjectAndNoticesClaims(t *testing.T) {
	ann := userOf(t, "-- query: q\n-- claim: team = team\nSELECT $team", jwt.MapClaims{"sub": "ann", "team": 1})
	st := must(ann.Resolve(Request{Name: "q"}))
	for team, holds := range map[any]bool{1: true, 2: false, nil: false} {
		if st.HoldsFor(must(ann.Refresh(t.Context(), signed(jwt.MapClaims{"sub": "ann", "team": team})))) != holds {
			t.Errorf("team %v: want %v", team, holds)
		}
	}
	for _, token := range []string{"", "wrong", signed(jwt.MapClaims{"sub": "bob", "team": 1})} {
		if _, err := ann.Refresh(t.Context(), token); !sqlerr.Is(err, sqlerr.InvalidAuthorization) {
			t.Errorf("%q gave %v", token, err)
		}
	}
}
