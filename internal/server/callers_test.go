package server

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/named"
)

func TestWhoMayUseEachRoute(t *testing.T) {
	s := start(t, Config{Access: credentials()})
	for _, c := range []struct{ method, path, body, want string }{ // for no token, a wrong one, a user and the operator
		{"GET", "/healthz", "", "200 200 200 200 "},
		{"GET", "/metrics", "", "401 401 403 200 "},
		{"GET", "/v1/stats", "", "401 401 403 200 "},
		{"POST", "/v1/evict", `{}`, "401 401 403 200 "},
		{"POST", "/v1/query", `{"sql": "SELECT 1"}`, "401 401 403 200 "},
		{"POST", "/v1/live", `{"sql": "SELECT 1"}`, "401 401 403 200 "},
		{"POST", "/v1/query", `{"name": "note_count"}`, "200 401 200 200 "},
		{"POST", "/v1/live", `{"name": "note_count"}`, "200 401 200 200 "},
		{"POST", "/v1/query", `{"name": "notes"}`, "401 401 200 403 "},
		{"POST", "/v1/query", `{"name": "unknown"}`, "401 401 400 400 "},
		{"POST", "/v1/query", `{"name": "note_count", "sql": "SELECT 1"}`, "400 401 400 400 "},
		{"POST", "/v1/live", `{"name": "found_team", "params": [3, "x"]}`, "401 401 400 403 "},
	} {
		got := ""
		for _, token := range []string{"", operatorToken + "x", tokenFor("ann"), operatorToken} {
			response := s.request(c.method, c.path, token, c.body)
			if got += response.Status[:4]; (response.StatusCode == 401) != (response.Header.Get("WWW-Authenticate") == "Bearer") {
				t.Errorf("%s has the headers %v", response.Status, response.Header)
			}
		}
		if got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.path, c.body, got, c.want)
		}
	}
	contains(t, s.query("", `{"name": "note_count"}`, http.Header{"Authorization": {"Basic " + operatorToken}}), "401 28000")
}

func TestOneCredentialLocksTheOtherProtocol(t *testing.T) {
	for _, c := range []access.Config{{Token: operatorToken}, {JWT: access.JWT{Secret: jwtSecret}}} {
		_, err := start(t, Config{Access: c}).connect(operatorToken, "")
		contains(t, err, "admits nobody")
	}
	s := start(t, Config{Access: access.Config{Password: password}})
	for _, token := range []string{"", " ", "pass", tokenFor("ann")} {
		contains(t, s.query(token, `{"sql": "SELECT 1"}`), "401 28000")
	}
}

func TestLeavingATeamRemovesItsRowsLive(t *testing.T) {
	s := start(t, Config{Access: credentials()})
	ann, bob := s.live(tokenFor("ann"), `{"name": "notes"}`), s.live(tokenFor("bob"), `{"name": "notes"}`)
	contains(t, ann.next(), `"rows":[["ours"]]`)
	contains(t, bob.next(), `"rows":[["classified"]]`)
	s.sql("UPDATE members SET who = 'bob' WHERE who = 'ann'")
	contains(t, ann.next(), `"ops":[{"op":"delete","index":0}]`)
	contains(t, bob.next(), `"row":["ours"]`)
	contains(t, s.query(tokenFor("ann"), `{"name": "notes"}`), "200 [] ")
}

func TestParametersAndClaims(t *testing.T) {
	s := start(t, Config{Access: credentials()})
	for _, c := range [][2]string{
		{`"notes", "params": {"me": "bob"}`, `400 08P01 notes takes no parameter "me"`},
		{`"notes", "params": ["bob"]`, "400 08P01 notes was given too many"},
		{`"notes", "params": "bob"`, "400 08P01"},
		{`"found_team", "params": {"team": 3}`, `400 08P01 found_team needs the parameter "body"`},
		{`"found_team", "params": {"team": 3, "team": 4}`, "given twice"},
		{`"found_team", "params": ["three", "x"]`, `400 22P02 parameter "team" is not valid`},
		{`"found_team", "params": [3, "ours"]`, "409 23505"}, // and its first statement is undone
		{`"found_team", "params": [3, "new"]`, "200 [[3]]"},
		{`"found_team", "params": {"body": "newer", "team": 4}`, "200 [[4]]"},
		{`"notes"`, `200 [["ours"],["new"],["newer"]]`},
	} {
		contains(t, s.query(tokenFor("ann"), `{"name": `+c[0]+`}`), c[1])
	}
}

func TestErrorsRevealNoDataButAreLogged(t *testing.T) {
	s := start(t, Config{Access: credentials()})
	ann := tokenFor("ann")
	refusal := func(token, body string) string {
		return string(must(io.ReadAll(s.request("POST", "/v1/query", token, body).Body)))
	}
	hidden := func(got, code, logged string) {
		t.Helper()
		shape := `"code":"` + code + `","message":"[a-z ]+","hint":"The server's log has it under reference (\w+)\."(}|,"schema_version")`
		reference := regexp.MustCompile(shape).FindStringSubmatch(got)
		if reference == nil || strings.Contains(got, logged) {
			t.Fatalf("got %s", got)
		}
		contains(t, regexp.MustCompile(reference[1]+".*").FindString(s.log.String()), logged)
	}
	const cast = `{"name": "as_number", "params": [2]}`
	contains(t, refusal(operatorToken, cast), "classified")
	hidden(refusal(ann, cast), "22P02", "classified")
	hidden(refusal(ann, `{"name": "found_team", "params": [3, "classified"]}`), "23505", "classified")

	events := s.live(ann, cast)
	hidden(events.next(), "22P02", "classified")
	s.sql("UPDATE notes SET body = '7' WHERE id = 2")
	contains(t, events.next(), "[[7]]")
	s.sql("UPDATE notes SET body = 'private' WHERE id = 2")
	hidden(events.next(), "22P02", "private")
	s.sql("DROP TABLE notes")
	hidden(events.next(), "42P01", "notes")
	hidden(refusal("", `{"name": "note_count"}`), "42P01", "app.sql:8")
}

func TestAStreamEndsWithItsToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, token, began := overPipes(t, credentials()), tokenFor("ann"), time.Now()
		events := s.live(token, `{"name": "notes"}`)
		contains(t, events.next(), "ours")
		contains(t, events.next(), `"code":"28000","message":"the token has expired"`)
		if contains(t, events.next(), "end"); time.Since(began) != tokenLife {
			t.Errorf("it ended after %v", time.Since(began))
		}
		contains(t, s.query(token, `{"name": "notes"}`), "401 28000 the token has expired")
	})
}

func TestQueriesAreCheckedAgainstTheSchemaAtStart(t *testing.T) {
	contains(t, start(t, Config{Access: credentials()}).log.String(), "app.sql:4: notes: relation")

	file := must(named.Parse("app.sql", "-- query: q\nSELECT 1,\n  nothing\nFROM generate_series(1, 2)"))
	_, err := Start(Config{Data: engine.Memory, Access: access.Config{Queries: file}, PG: newPipes(), HTTP: newPipes()})
	if contains(t, err, `app.sql:3: q: column "nothing"`); !errors.Is(err, ErrQueries) {
		t.Errorf("got %v", err)
	}
}

func TestOriginsAndHosts(t *testing.T) {
	const app, public = "https://app.example", `{"name": "note_count"}`
	guarded := credentials()
	guarded.Origins = []string{app}
	for _, c := range []access.Config{guarded, {Origins: []string{app, access.AnyOrigin}, Queries: guarded.Queries}} {
		s := start(t, Config{Access: c})
		from := func(origin string) http.Header {
			return http.Header{"Origin": {origin}, "Access-Control-Request-Method": {"POST"}}
		}
		asked := s.request("OPTIONS", "/v1/live", "", "", from(app))
		contains(t, asked.Status+asked.Header.Get("Access-Control-Allow-Methods"), "204 No ContentPOST")
		contains(t, asked.Header.Get("Access-Control-Allow-Headers"), "Authorization, Content-Type")
		for _, response := range []*http.Response{
			asked, s.live("", public, from(app)).Response,
			s.request("POST", "/v1/query", "", public, from(app)), s.request("POST", "/v1/query", "wrong", "{", from(app)),
		} {
			contains(t, response.Header.Get("Access-Control-Allow-Origin")+" "+response.Header.Get("Vary"), app+" Origin")
		}
		for _, origin := range []string{"http://app.example", app + ".other.example", app + ":8443", "null"} {
			for _, method := range []string{"OPTIONS", "POST"} {
				response := s.request(method, "/v1/query", operatorToken, public, from(origin))
				if response.StatusCode != 403 || response.Header.Get("Access-Control-Allow-Origin") != "" {
					t.Errorf("%s from %s: %s %v", method, origin, response.Status, response.Header)
				}
			}
		}
		want := map[bool]string{true: "200", false: "403 42501 Host"}[c.HasCredentials()]
		contains(t, s.query("", public, http.Header{"Host": {"db.example"}, "Origin": {"https://db.example"}}), want)
	}
}

func TestAUserSeesNoOtherUsersKeys(t *testing.T) {
	s := start(t, Config{Access: credentials()})
	contains(t, s.live(tokenFor("bob"), `{"name": "notes"}`).next(), "classified")
	ask := func(token, route, fields string) string {
		response := s.request("POST", "/v1/view/"+route, token, `{"name": "notes"`+fields+`}`)
		if response.Header.Get("Content-Type") != "application/json" {
			return response.Status
		}
		return response.Status + string(must(io.ReadAll(response.Body)))
	}
	contains(t, ask(operatorToken, "keys", ""), `"me":"bob"`)
	for _, route := range []string{"keys", "counts", "status", "status/live", "events", "evict", "pin", "unpin"} {
		contains(t, ask(tokenFor("ann"), route, ""), "403")
	}
	for _, route := range []string{"read", "prefetch", "status"} {
		contains(t, ask(tokenFor("ann"), route, `, "params": {"me": "bob"}`), "400")
		if got := ask(tokenFor("ann"), route, `, "params": {}`); !strings.HasPrefix(got, "200") || strings.Contains(got, "bob") {
			t.Errorf("%s gave %s", route, got)
		}
	}
}
