package httpsource_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/freshetdb/freshet"
	"github.com/freshetdb/freshet/internal/sourcetest"
	"github.com/freshetdb/freshet/source"
	"github.com/freshetdb/freshet/source/httpsource"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, handler http.HandlerFunc, options httpsource.Options) source.Source {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	options.URL = server.URL + "/base?token=secret"
	s, err := httpsource.New(options)
	must(t, err)
	return s
}

// An unreliable server holds replies back so that later ones pass them, fails in every way, and breaks its stream.
type unreliable struct {
	sourcetest.People
	healed atomic.Bool
	faults [5]atomic.Int64
	loads  atomic.Int64
}

func (u *unreliable) serve(w http.ResponseWriter, r *http.Request) {
	var reply source.Reply
	switch r.URL.Path {
	case "/base/changes":
		u.stream(w, r)
		return
	case "/base/keys":
		var keys source.Keys
		_ = json.NewDecoder(r.Body).Decode(&keys)
		reply, _ = u.LoadKeys(r.Context(), keys)
	case "/base/subset":
		var subset source.Subset
		_ = json.NewDecoder(r.Body).Decode(&subset)
		reply, _ = u.LoadSubset(r.Context(), subset)
	}
	body, _ := json.Marshal(map[string]any{"rows": append([]source.Row{}, reply.Rows...), "position": reply.Position, "next_page": reply.NextPage})
	if fault := u.loads.Add(1) % 12; fault < int64(len(u.faults)) && !u.healed.Load() {
		switch u.faults[fault].Add(1); fault {
		case 0:
			http.Error(w, "out of order", http.StatusServiceUnavailable)
			return
		case 1:
			panic(http.ErrAbortHandler)
		case 2:
			body = body[:len(body)/2]
		case 3:
			<-r.Context().Done() // past the timeout
		case 4:
			u.After(r.Context(), reply.Position+2)
		}
	}
	_, _ = w.Write(body)
}

func (u *unreliable) stream(w http.ResponseWriter, r *http.Request) {
	position, err := strconv.ParseUint(r.URL.Query().Get("after"), 10, 64)
	if err != nil || position%2 == 0 {
		position = u.Position()
	}
	out := json.NewEncoder(w)
	_ = out.Encode(map[string]any{"op": "start", "position": position})
	for sent := 0; ; sent++ {
		_ = http.NewResponseController(w).Flush()
		changes := u.After(r.Context(), position)
		_, _ = io.WriteString(w, "\n"+`{"op": "begin"}`+"\n")
		for _, c := range changes {
			_ = out.Encode(map[string]any{"op": c.Kind, "table": c.Table, "row": c.Row})
		}
		if position++; changes == nil || sent == 15 && !u.healed.Load() {
			return // in the middle of a transaction
		}
		_ = out.Encode(map[string]any{"op": "commit", "position": position})
	}
}

type person struct{ ID, Rev int64 }

func TestAnUnreliableServerLosesNothing(t *testing.T) {
	u := &unreliable{People: sourcetest.People{Positions: true, PageSize: 3}}
	db, err := freshet.Open(":memory:", freshet.WithSource("far", connect(t, u.serve, httpsource.Options{Changes: true}), source.Config{
		Timeout: 250 * time.Millisecond, Backoff: time.Millisecond, MaxBackoff: 10 * time.Millisecond, BreakerCooldown: 10 * time.Millisecond,
	}))
	must(t, err)
	defer db.Close()
	_, err = db.Exec(t.Context(), "CREATE FOREIGN TABLE people "+sourcetest.Columns+" SERVER far")
	must(t, err)
	teams, err := freshet.NewView[person](db, "SELECT id, rev FROM people WHERE team = $1 ORDER BY id LIMIT 5")
	must(t, err)
	people, err := freshet.NewView[person](db, "SELECT id, rev FROM people WHERE id = $1")
	must(t, err)

	var readers sync.WaitGroup
	for seed := range uint64(4) {
		readers.Go(func() {
			rng, newest := rand.New(rand.NewPCG(seed, 0)), map[int64]int64{}
			for i := 0; i < 25 || u.loads.Load() < 36; i++ {
				if id := rng.Int64N(12); rng.IntN(4) == 0 {
					u.Write(sourcetest.Gone(id))
				} else {
					u.Write(sourcetest.Person(id, rng.IntN(3), "ann", nil))
				}
				db.Evict()
				rows, err := []*freshet.View[person]{teams, people}[i%2].Get(t.Context(), rng.IntN(3))
				if e, ok := errors.AsType[*freshet.Error](err); err != nil && (!ok || e.Code[:2] != "HV") {
					t.Error(err)
				}
				for _, p := range rows {
					if p.Rev < newest[p.ID] {
						t.Errorf("row %d went back from %d to %d", p.ID, newest[p.ID], p.Rev)
					}
					newest[p.ID] = p.Rev
				}
			}
		})
	}
	readers.Wait()
	u.healed.Store(true)

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for team := range int64(3) {
		truth, _ := u.LoadSubset(ctx, source.Subset{Filter: []source.Condition{{Column: "team", Op: source.Equal, Value: team}}})
		var want, got []person
		for _, row := range truth.Rows {
			want = append(want, person{row["id"].(int64), row["rev"].(int64)})
		}
		slices.SortFunc(want, func(a, b person) int { return int(a.ID - b.ID) })
		want = want[:min(len(want), 5)]
		for update, err := range teams.Watch(ctx, team) {
			if got = update.Rows; err == nil && slices.Equal(got, want) {
				break
			}
		}
		if ctx.Err() != nil {
			t.Fatalf("team %d stays at %v, and should be %v", team, got, want)
		}
	}
}

func TestRequestsAreAsDocumented(t *testing.T) {
	var got string
	s := connect(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got = fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Authorization"), " ", string(body))
		_, _ = io.WriteString(w, `{"rows": [{"id": 1}], "next_page": "2", "position": 7}`)
	}, httpsource.Options{Header: http.Header{"authorization": {"Bearer x"}}})
	reply, err := s.(source.SubsetLoader).LoadSubset(t.Context(), source.Subset{
		Table: "t", Columns: []string{"id"}, Order: []source.Sort{{Column: "id"}}, Limit: 4, After: source.Row{"id": []byte{1}},
		Filter: []source.Condition{
			{Column: "a", Op: source.In, Value: []any{int64(1), int64(1) << 60, math.Inf(-1)}},
			{Column: "b", Op: source.Equal, Value: false}, {Column: "c", Op: source.IsNull},
		},
	})
	must(t, err)
	const want = `POST /base/subset?token=secret Bearer x {"table":"t","columns":["id"],"filter":[` +
		`{"column":"a","op":"in","value":[1,"1152921504606846976","-Infinity"]},{"column":"b","op":"eq","value":false},` +
		`{"column":"c","op":"is_null"}],"order":[{"column":"id","descending":false,"nulls_first":false}],"limit":4,"after":{"id":"\\x01"}}`
	if got != want || len(reply.Rows) != 1 || reply.NextPage != "2" || reply.Position != 7 {
		t.Errorf("sent %s\nwant %s\nand got %v", got, want, reply)
	}
	if _, watches := s.(source.Watcher); watches {
		t.Error("it watches a server that has no stream")
	}
}

func TestBadAnswersAreErrors(t *testing.T) {
	for _, c := range []struct {
		status     int
		body, want string
		refused    bool
	}{
		{404, "no such table", "no such table", true},
		{302, "", "status 302", true},
		{429, "", "status 429", false},
		{500, "", "status 500", false},
		{200, `{"error": "oops"}`, `no "rows"`, false},
		{200, `<html>`, "malformed", false},
		{200, `{"rows": [` + strings.Repeat(" ", 100) + `]}`, "over 100 bytes", true},
		{0, "", "EOF", false},
	} {
		s := connect(t, func(w http.ResponseWriter, _ *http.Request) {
			if c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}, httpsource.Options{MaxBytes: 100})
		_, err := s.LoadKeys(t.Context(), source.Keys{})
		if text := fmt.Sprint(err); !strings.Contains(text, c.want) || strings.Contains(text, "secret") || errors.Is(err, source.ErrRefused) != c.refused {
			t.Errorf("%d %s gave %v", c.status, c.body, err)
		}
	}
}

// A transcript is a stream that notes what it is told.
type transcript struct{ strings.Builder }

func (*transcript) Position() uint64         { return 0 }
func (s *transcript) Begin() source.Tx       { return s }
func (s *transcript) Write(c source.Change)  { s.WriteString(fmt.Sprint(c.Kind, len(c.Row), " ")) }
func (s *transcript) Start(at uint64) error  { return s.Commit(at) }
func (s *transcript) Commit(at uint64) error { s.WriteString(fmt.Sprint("@", at, " ")); return nil }

// Resuming before such a change would meet it again, for ever.
func TestAChangeThatCannotBeReadIsPassed(t *testing.T) {
	for line, want := range map[string]string{
		`{"op":"put","table":"t","row":{"id":NaN}}`:                               "a message is malformed",
		`{"op":"put","row":{"id":1}}`:                                             "without its table",
		`{"op":"put","table":"t","row":{"a":"` + strings.Repeat("x", 500) + `"}}`: "over 100 bytes",
	} {
		s := connect(t, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, "{\"op\":\"begin\"}\n%s\n{\"op\":\"commit\",\"position\":2}\n", line)
		}, httpsource.Options{Changes: true, MaxBytes: 100})
		var told transcript
		err := s.(source.Watcher).Watch(t.Context(), &told)
		if told.String() != "0 @2 " || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50s gave %q and %v", line, told.String(), err)
		}
	}
}

func TestEmptyLinesDoNotKeepUpAStreamThatLostACommit(t *testing.T) {
	s := connect(t, func(w http.ResponseWriter, _ *http.Request) {
		_, err := io.WriteString(w, `{"op":"begin"}`+"\n"+`{"op":"commit","position":"2"}`)
		for err == nil {
			_, err = io.WriteString(w, "\n")
		}
	}, httpsource.Options{Changes: true, IdleTimeout: 50 * time.Millisecond})
	var told transcript
	if err := s.(source.Watcher).Watch(t.Context(), &told); err == nil || told.Len() > 0 {
		t.Errorf("got %q and %v", told.String(), err)
	}
}

func TestABadStreamEnds(t *testing.T) {
	const start, begin, put = `{"op":"start","position":1}` + "\n", `{"op":"begin"}` + "\n", `{"op":"put","table":"t","row":{"id":1}}` + "\n"
	for body, want := range map[string]string{
		start + put:         `@1 the message "put" is unknown, out of place`,
		start + begin + "{": "@1 a message is malformed",
		start + begin + strings.Repeat(put, 9) + `{"op":"commit","position":2}`: "@1 put1 put1 invalidate0 @2 the server ended",
		"": "the stream was silent",
	} {
		options := httpsource.Options{Changes: true, MaxBytes: 100}
		if body == "" {
			options.IdleTimeout = time.Millisecond
		}
		s := connect(t, func(w http.ResponseWriter, r *http.Request) {
			if _, _ = io.WriteString(w, body); body == "" {
				<-r.Context().Done()
			}
		}, options)
		var told transcript
		err := s.(source.Watcher).Watch(t.Context(), &told)
		if got := told.String() + err.Error(); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
