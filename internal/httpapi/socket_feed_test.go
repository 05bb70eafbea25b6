package httpapi

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/named"
)

func TestABookmarkShowsAUserNoOtherColumns(t *testing.T) {
	file, err := named.Parse("app.sql", "-- query: scores\n-- public\nSELECT score FROM players ORDER BY score")
	must(t, err)
	serve := func(token access.Secret) peer {
		gate, err := access.New(t.Context(), access.Config{Token: token, Queries: file})
		must(t, err)
		s := start(t, Options{Gate: gate})
		_, err = s.engine.NewSession().Script(t.Context(), `CREATE TABLE players (email text PRIMARY KEY, score int);
			INSERT INTO players SELECT 'private' || n, n FROM generate_series(1, 5) n`)
		must(t, err)
		return s.dial()
	}
	const feed = `'name':'scores','initial':2`
	p := serve(operatorToken)
	p.say("feed", 1, feed+`,'start':[3]`)
	last := p.hears(`'events':[{'rows':[[3],[4]]}]`).Events[0]
	data, err := base64.RawURLEncoding.DecodeString(last.Bookmark)
	must(t, err)
	var plain struct{ K [][][]byte }
	if json.Unmarshal(data, &plain) == nil || strings.Contains(string(data), "private") {
		t.Fatalf("the bookmark can be read: %q", plain.K)
	}

	p = serve(operatorToken)
	p.say("feed", 1, feed+`,'bookmark':'%s','resume':'%s'`, last.Bookmark, last.Digest)
	p.hears(`'events':[{'event':'same','more_before':true}]`)
	p.say("feed", 2, feed+`,'bookmark':'?'`)
	p.refused(2, "22023")

	p = serve("another token that is long enough")
	p.say("feed", 1, feed+`,'bookmark':'%s','resume':'%s'`, last.Bookmark, last.Digest)
	p.hears(`'events':[{'event':'reset','rows':[[1],[2]]}]`)
}
