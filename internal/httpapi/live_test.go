package httpapi

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

type watcher struct {
	t     *testing.T
	body  io.Closer
	lines *bufio.Reader
}

func (s *site) watch(sql string, fields ...string) *watcher {
	s.t.Helper()
	response, err := s.client.Do(s.request(http.MethodPost, "/v1/live", statement(sql, fields...)))
	must(s.t, err)
	if response.Header.Get("Content-Type") != "text/event-stream" {
		s.t.Fatalf("%s: %s", sql, readReply(s.t, response).Body)
	}
	return &watcher{s.t, response.Body, bufio.NewReader(response.Body)}
}

// next returns the lines of an event or a comment.
func (w *watcher) next() (text string) {
	w.t.Helper()
	for !strings.HasSuffix(text, "\n\n") {
		line, err := w.lines.ReadString('\n')
		must(w.t, err)
		text += line
	}
	return strings.TrimSpace(text)
}

func (w *watcher) expect(name string, version uint64, fields string) {
	w.t.Helper()
	event, _, _ := strings.Cut(w.next(), `,"schema_version":`) // TestForms looks at the rest
	same(w.t, event, fmt.Sprintf("event: %s\ndata: {\"version\":%d,%s", name, version, fields))
}

func TestEvents(t *testing.T) {
	s := start(t, Options{})
	v := s.sql("CREATE TABLE t (id int, place int, n int); INSERT INTO t VALUES (1, 1, 1), (2, 2, 2), (3, 3, 5)").Version
	w := s.watch("SELECT id, $1 / n AS q FROM t ORDER BY place", `"params":[10]`)
	const columns = `"columns":[{"name":"id","type":"int4"},{"name":"q","type":"int4"}],`
	w.expect("reset", v, columns+`"rows":[[1,10],[2,5],[3,2]]`)
	s.sql("UPDATE t SET n = 4 WHERE id = 3") // changes no row of the result
	for _, step := range []struct{ sql, event, fields string }{
		{"INSERT INTO t VALUES (4, 4, 10)", "patch", `"ops":[{"op":"insert","index":3,"row":[4,1]}]`},
		{"UPDATE t SET n = 3 WHERE id = 2", "patch", `"ops":[{"op":"update","index":1,"row":[2,3]}]`},
		{"UPDATE t SET place = 0 WHERE id = 4", "patch", `"ops":[{"op":"move","from":3,"to":0}]`},
		{"DELETE FROM t WHERE id = 1", "patch", `"ops":[{"op":"delete","index":1}]`},
		{"UPDATE t SET n = 0 WHERE id = 2", "error", `"code":"22012","message":"division by zero"`},
		{"DELETE FROM t WHERE n = 0", "reset", columns + `"rows":[[4,1],[3,2]]`},
		{"DROP TABLE t", "error", `"code":"42P01","message":"relation \"t\" does not exist","position":29`},
	} {
		w.expect(step.event, s.sql(step.sql).Version, step.fields)
	}
}

func TestParametersFollowTheirColumnsType(t *testing.T) {
	s := start(t, Options{})
	v := s.sql("CREATE TYPE mood AS ENUM ('a', 'b'); CREATE TABLE t (n int, m mood); INSERT INTO t VALUES (1, 'a')").Version
	w := s.watch("SELECT n FROM t WHERE m = $1", `"params":["a"]`)
	const columns = `"columns":[{"name":"n","type":"int4"}],`
	w.expect("reset", v, columns+`"rows":[[1]]`)
	// This is how a migration takes a value out of an enum.
	s.sql(`CREATE TYPE fewer AS ENUM ('a'); ALTER TABLE t ALTER m TYPE fewer USING m::text::fewer;
		DROP TYPE mood; ALTER TYPE fewer RENAME TO mood`)
	for _, step := range []struct{ sql, event, fields string }{
		{"UPDATE t SET n = 2", "patch", `"ops":[{"op":"update","index":0,"row":[2]}]`},
		{"ALTER TABLE t ALTER m TYPE int USING 0", "error",
			`"code":"22P02","message":"invalid input syntax for type integer: \"a\"","where":"parameter $1"`},
		{"ALTER TABLE t ALTER m TYPE text USING 'a'", "reset", columns + `"rows":[[2]]`},
	} {
		w.expect(step.event, s.sql(step.sql).Version, step.fields)
	}
}

func TestFirstEventMayBeAnError(t *testing.T) {
	s := start(t, Options{})
	v := s.sql("CREATE TABLE t (n int); INSERT INTO t VALUES (0)").Version
	w := s.watch("SELECT 1 / n AS q FROM t", `"format":"text"`)
	w.expect("error", v, `"code":"22012","message":"division by zero"`)
	w.expect("reset", s.sql("UPDATE t SET n = 1").Version, `"columns":[{"name":"q","type":"int4"}],"rows":[["1"]]`)
}

func TestOnlyASelectCanBeLive(t *testing.T) {
	s := start(t, Options{})
	s.sql("CREATE TABLE t (n int)")
	for sql, code := range map[string]string{
		"INSERT INTO t VALUES (1) RETURNING n": "0A000", "DROP TABLE t": "0A000", "SELECT random()": "0A000", "": "0A000",
		"SELECT 1; SELECT 2": "42601",
	} {
		s.post("/v1/live", statement(sql)).refused(t, 400, code, "live")
	}
	same(t, string(s.sql("SELECT * FROM t").Rows), "[]")
}

func TestEveryChangeOfRowsIsAPatch(t *testing.T) {
	s := start(t, Options{})
	s.sql("CREATE TABLE t AS SELECT n AS id, 0 AS n FROM generate_series(1, 100) n")
	w := s.watch("SELECT id FROM t ORDER BY n, id")
	w.next()
	// The rows that are left are unchanged, though all have moved or most have gone.
	for _, sql := range []string{"UPDATE t SET n = -id", "DELETE FROM t WHERE id > 2"} {
		s.sql(sql)
		same(t, strings.Fields(w.next())[1], "patch")
	}
}

// apply folds the next event into rows.
func (w *watcher) apply(rows []json.RawMessage) []json.RawMessage {
	var event struct {
		Rows []json.RawMessage
		Ops  []struct {
			Op              string
			Index, From, To int
			Row             json.RawMessage
		}
	}
	name, data, _ := strings.Cut(w.next(), "\ndata: ")
	must(w.t, json.Unmarshal([]byte(data), &event))
	if name == "event: reset" {
		return event.Rows
	}
	for _, op := range event.Ops {
		switch op.Op {
		case "insert":
			rows = slices.Insert(rows, op.Index, op.Row)
		case "delete":
			rows = slices.Delete(rows, op.Index, op.Index+1)
		case "update":
			rows[op.Index] = op.Row
		case "move":
			moved := rows[op.From]
			rows = slices.Insert(slices.Delete(rows, op.From, op.From+1), op.To, moved)
		}
	}
	return rows
}

func TestEventsLeadToEachResult(t *testing.T) {
	s, random := start(t, Options{}), rand.New(rand.NewPCG(1, 1))
	s.sql("CREATE TABLE t AS SELECT n AS id, n AS score FROM generate_series(1, 3000) n")
	const query = "SELECT id, score / 7 FROM t WHERE score % 5 > 0 ORDER BY score, id"
	w := s.watch(query)
	rows := w.apply(nil)
	for range 25 {
		s.sql("UPDATE t SET score = (score * 31 + $1) % 3001 WHERE id % $2 = 0",
			fmt.Sprintf(`"params":[%d,%d]`, random.IntN(3000), 1<<random.IntN(8)))
		rows = w.apply(rows)
		got, err := json.Marshal(rows)
		must(t, err)
		if string(got) != string(s.sql(query).Rows) {
			t.Fatal("the events do not lead to the result")
		}
	}
}

func TestHeartbeat(t *testing.T) {
	w := start(t, Options{Heartbeat: time.Millisecond}).watch("SELECT 1")
	w.next()
	same(t, w.next(), ": heartbeat")
	same(t, w.next(), ": heartbeat")
}

func TestLeavingFreesAPlace(t *testing.T) {
	s := start(t, Options{MaxStreams: 1})
	w := s.watch("SELECT 1")
	s.post("/v1/live", statement("SELECT 1")).refused(t, 503, "53300", "limit is 1")
	must(t, w.body.Close())
	s.streams.running.Wait()
	same(t, s.engine.Stats().Subscriptions, 0)
	same(t, strings.Fields(s.watch("SELECT 1").next())[1], "reset")
}

func TestStalledClientIsDropped(t *testing.T) {
	s := start(t, Options{WriteTimeout: time.Second})
	s.sql("CREATE TABLE t (n int)")
	w := s.watch("SELECT repeat('x', n) FROM t")
	w.next()
	s.sql("INSERT INTO t SELECT 100000 FROM generate_series(1, 300)") // far more than sockets buffer
	s.streams.running.Wait()
	same(t, s.engine.Stats().Subscriptions, 0)
	if line, err := w.lines.ReadString('}'); err != nil || !strings.HasPrefix(line, "event: ") {
		t.Errorf("got %.20q and %v, want the start of the event", line, err)
	}
}
