package access

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
)

func TestSecretsDoNotPrint(t *testing.T) {
	c := Config{Password: secret, Token: secret, JWT: JWT{Secret: secret}}
	if text := fmt.Sprintf("%v %+[1]v %#[1]v %s", c, must(json.Marshal(c))); strings.Contains(text, secret) {
		t.Error(text)
	}
}

func TestTheLedgerIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l ledger
		greedy := clientNamed("greedy")
		l.spend(greedy, 1, 2)
		for i := range 3 * mostRated {
			c := clientNamed(strconv.Itoa(i))
			l.spend(c, 1, 1)
			l.hold(c, subscriptions, 1)
			l.release(c, subscriptions)
			if i%(mostRated/2) == 0 && l.spend(greedy, 1, 1) == 0 {
				t.Fatalf("a client was forgiven after %d others", i)
			}
		}
		if kept := len(l.due) + len(l.older); kept > 2*mostRated || len(l.held) > 0 {
			t.Errorf("it keeps %d rates and %d counts", kept, len(l.held))
		}
	})
}

func TestWhichAddressesAreOneClient(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"2001:db8::1", "2001:db8::2"}: true, {"2001:db8::1", "2001:db8:0:1::1"}: false,
		{"192.0.2.1", "::ffff:192.0.2.1"}: true, {"192.0.2.1", "192.0.2.2"}: false,
	} {
		if (clientAt(user, netip.MustParseAddr(pair[0])) == clientAt(user, netip.MustParseAddr(pair[1]))) != same {
			t.Errorf("%v: want %v", pair, same)
		}
	}
}

func TestParseOrigin(t *testing.T) {
	for text, want := range map[string]string{
		"https://App.example/": "https://app.example", "https://app.example:443": "https://app.example",
		"http://localhost:5173": "http://localhost:5173", "*": "*",
		"": "", "null": "", "app.example": "", "https://app.example/page": "", "https://*.example": "", "https://me@app.example": "",
	} {
		if got, err := ParseOrigin(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q and %v, want %q", text, got, err, want)
		}
	}
}
