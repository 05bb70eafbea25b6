package pgwire

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/pgtest"
)

const (
	allRows  = "SELECT id, v FROM t ORDER BY id"
	oneRow   = "SELECT id, v FROM t WHERE id = $1"
	copyRows = "COPY t FROM STDIN"
)

var inBinary = []int16{1}

var exchanges = map[string][]step{
	"empty queries":  {"", ";", "-- ping", parse("", ""), describe('S', ""), bind("", ""), describe('P', ""), run, run, syncUp},
	"simple queries": {"SELECT 1; SELECT 'a' AS b, NULL, ''; SELECT FROM t; SELECT 1 WHERE false; SHOW timezone", "SELECT $1"},
	"a simple query is one transaction": {
		"INSERT INTO t VALUES (7); INSERT INTO t VALUES (1); SELECT 1", "INSERT INTO t VALUES (8); SELEC",
		"INSERT INTO t VALUES (9); COMMIT; INSERT INTO t VALUES (10); INSERT INTO t VALUES (1)",
	},
	"a commit that fails": {
		"CREATE TABLE child (id int REFERENCES t DEFERRABLE INITIALLY DEFERRED)", "SELECT 1; INSERT INTO child VALUES (9) RETURNING id",
		once("INSERT INTO child VALUES (9)"), syncUp, "DROP TABLE child",
	},
	"a failed block": {
		parse("a", allRows), parse("end", "COMMIT"), syncUp, "BEGIN", bind("p", "a"), execute("p", 1), syncUp, "SELEC", "SELECT 1", "",
		parse("", "SELECT 1"), syncUp, bind("", "a"), syncUp, describe('S', "a"), syncUp, execute("p", 1), syncUp,
		describe('S', "end"), bind("", "end"), run, syncUp,
	},
	"notices": {"COMMIT", "DROP TABLE IF EXISTS no", "SET client_min_messages = warning", "DROP TABLE IF EXISTS no; COMMIT"},
	"settings": {
		"SET application_name = 'a'", "SET application_name = 'a'", "BEGIN; SET timezone = 'Asia/Tokyo'", "ROLLBACK",
		once("SET application_name = 'b'"), syncUp, "RESET application_name",
	},
	"describing": {
		parse("a", "SELECT $1, v FROM t WHERE id = ANY($2) LIMIT $3"), describe('S', "a"), parse("b", oneRow, 20), describe('S', "b"),
		parse("c", oneRow, 705), describe('S', "c"), parse("d", "INSERT INTO t VALUES ($1, $2)", 0), describe('S', "d"), flush,
		parse("e", "SELECT 1", 23), describe('S', "e"), syncUp,
	},
	"formats": {
		parse("a", oneRow), formats(bind("", "a", "\x00\x00\x00\x01"), inBinary, inBinary), describe('P', ""), run, describe('S', "a"),
		formats(bind("", "a", "1"), nil, []int16{1, 0}), describe('P', ""), run, bind("", "a", "1"), describe('P', ""), run,
		&pgproto3.Bind{PreparedStatement: "a", Parameters: [][]byte{nil}}, run, syncUp,
	},
	"bad binds": {
		parse("a", oneRow), bind("", "a"), syncUp, bind("", "a", "x"), syncUp, bind("", "a", "\xff"), syncUp, bind("", "no"), syncUp,
		formats(bind("", "a", "1"), []int16{0, 0}, nil), syncUp, formats(bind("", "a", "1"), nil, []int16{0, 0, 0}), syncUp,
		formats(bind("", "a", "1"), []int16{2}, nil), syncUp, formats(bind("", "a", "12345"), inBinary, nil), syncUp,
		once("SELECT $1", "a\x00"), syncUp, parse("", "SELECT $1"), formats(bind("", "", "\xff"), inBinary, nil), syncUp, "SELECT '\xff'",
	},
	"malformed messages": {
		parse("", oneRow), framed('B', "\x00\x00\x00\x00\x00\x01\x7f\xff\xff\xff"), syncUp,
		framed('P', "a"), syncUp, framed('E', "\x00\x00\x00\x00\x00\x00"), syncUp,
		describe('X', ""), syncUp, closing('X', ""), syncUp, framed('Q', "SELECT 1"), framed('S', "x"),
	},
	"names": {
		parse("a", allRows), parse("a", allRows), syncUp, bind("p", "a"), bind("p", "a"), syncUp, execute("p", 0), syncUp,
		bind("p", "a"), closing('P', "p"), describe('P', "p"), syncUp, closing('S', "no"), closing('P', "no"), closing('S', "a"),
		describe('S', "a"), syncUp, parse("", "SELECT 1; SELECT 2"), syncUp,
	},
	"the unnamed statement": {
		parse("", allRows), syncUp, bind("", ""), run, syncUp, "SELECT 1", bind("", ""), syncUp,
		parse("", allRows), parse("", "SELEC"), syncUp, bind("", ""), syncUp,
	},
	"deallocating": {
		parse("a", allRows), parse("b", allRows), syncUp, "DEALLOCATE a", "DEALLOCATE a", bind("", "a"), syncUp, bind("", "b"), syncUp,
		once("DEALLOCATE ALL"), bind("", ""), bind("", "b"), syncUp,
	},
	"row limits": {
		parse("", allRows), bind("", ""), execute("", 2), flush, execute("", 2), execute("", 2), bind("", ""), execute("", 3), run, syncUp,
		parse("a", "SELECT 1 FROM t"), bind("", "a"), run, bind("", "a"), execute("", 1), run, syncUp,
		parse("", "INSERT INTO t VALUES (7), (8), (9) RETURNING id"), bind("", ""), execute("", 2), run, run, syncUp,
	},
	"a portal runs once": {once("INSERT INTO t VALUES (7)"), run, syncUp},
	"portals end with their transaction": {
		parse("a", allRows), bind("p", "a"), execute("p", 1), syncUp, execute("p", 1), syncUp,
		"BEGIN", bind("p", "a"), bind("", "a"), execute("p", 1), syncUp, "DELETE FROM t", execute("p", 1), syncUp,
		"SAVEPOINT s; ROLLBACK TO s", execute("p", 1), once("COMMIT"), execute("p", 1), syncUp,
		"BEGIN", bind("", "a"), syncUp, "SELECT 1", run, syncUp, "ROLLBACK",
		"BEGIN", bind("p", "a"), syncUp, "ROLLBACK AND CHAIN", execute("p", 1), syncUp, "ROLLBACK",
	},
	"parameters outlive their message": {
		parse("a", "SELECT $1::text"), "BEGIN", bind("p", "a", "first"), syncUp, "SELECT length('" + strings.Repeat("x", 200_000) + "')",
		execute("p", 0), syncUp, "COMMIT",
	},
	"an error skips to Sync and rolls back": {
		once("INSERT INTO t VALUES (7)"), once("INSERT INTO t VALUES (1)"), once("INSERT INTO t VALUES (8)"), "SELECT 1", flush, syncUp,
		once("INSERT INTO t VALUES (7)"), once(oneRow, "x"), syncUp,
	},
	"kept rows depend on type and zone": {
		parse("a", "SELECT $1::timestamptz"), bind("", "a", "2020-01-01Z"), run, syncUp, "SET timezone = 'Asia/Tokyo'",
		bind("", "a", "2020-01-01Z"), run, parse("b", "SELECT id::int8 FROM t WHERE id = 1"), formats(bind("", "b"), nil, inBinary), run,
		parse("c", "SELECT id FROM t WHERE id = 1"), formats(bind("", "c"), nil, inBinary), run, syncUp,
	},
	"large results": {
		parse("a", "SELECT n, repeat('x', 1000) FROM generate_series(1, $1::int) n ORDER BY n"),
		bind("", "a", "100"), run, bind("", "a", "100"), run, bind("", "a", "400"), run, bind("", "a", "400"), run, syncUp,
	},
	"an enum changes under a statement": {
		"CREATE TYPE mood AS ENUM ('sad')", parse("a", "SELECT $1::mood::text"), syncUp, "ALTER TYPE mood ADD VALUE 'ok'",
		bind("", "a", "ok"), run, syncUp, "ALTER TYPE mood RENAME VALUE 'sad' TO 'low'", bind("", "a", "sad"), run, syncUp,
	},
	"copy": {
		copyRows + "; SELECT 1", copyData("7\ta\n8"), flush, syncUp, copyData(""), copyData("\tb\n"), copyDone,
		once(copyRows), syncUp, copyData("9\tc\n\\.\n"), copyDone, syncUp,
	},
	"copy fails": {
		copyRows, copyData("7\ta\n"), &pgproto3.CopyFail{Message: "no"}, copyRows, copyData("7\ta\n\\.\n"), &pgproto3.CopyFail{},
		copyRows, copyData("x\ta\n"), copyData("8\tb\n"), copyDone, once(copyRows), syncUp, copyData("1\ta\n"), copyDone, syncUp,
		once(copyRows), syncUp, &pgproto3.CopyFail{}, syncUp, "COPY no FROM STDIN", copyData("7\n"), copyDone,
	},
	"an unknown message": {framed('?', "")},
}

// transcript returns all that a server says to the steps, and then what they left in the table.
func transcript(c *client, steps []step) []string {
	c.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, v varchar(9)); INSERT INTO t VALUES (1, 'a'), (2, ''), (3, NULL)")
	c.send(encode(steps...), allRows, &pgproto3.Terminate{})
	return c.until("closed")
}

func TestExchangesMatchPostgreSQL(t *testing.T) {
	reference := pgtest.URL(t)
	for name, steps := range exchanges {
		t.Run(name, func(t *testing.T) {
			want := transcript(connect(t, reference), steps)
			got := transcript(serve(t, engine.Options{}).connect(), steps)
			if !slices.Equal(got, want) {
				t.Errorf("replies differ\n got: %.3000s\nwant: %.3000s", strings.Join(got, ", "), strings.Join(want, ", "))
			}
		})
	}
}

func TestFlushAndErrorsAreAnsweredWithoutSync(t *testing.T) {
	c := serve(t, engine.Options{}).connect()
	c.send(parse("", "SELECT 1"), flush)
	c.expect("ParseComplete")
	c.send(parse("", "SELEC"), flush)
	c.expect("ERROR 42601")
	c.send(syncUp, framed('F', ""))
	c.expect("ready I", "ERROR 0A000", "ready I")
}

func TestParametersOfOtherTypesAreInferred(t *testing.T) {
	const money = 790
	c := serve(t, engine.Options{}).connect()
	c.send(parse("", "SELECT $1::int8 + 1 AS n", money), bind("", "", "1"), run, formats(bind("", "", "12345678"), inBinary, nil), syncUp)
	c.expect("ParseComplete", "BindComplete", `"2"`, "SELECT 1", "ERROR 0A000", "ready I")
}

func hello(version uint32, pairs ...string) step {
	m := &pgproto3.StartupMessage{ProtocolVersion: version, Parameters: map[string]string{}}
	for pair := range slices.Chunk(pairs, 2) {
		m.Parameters[pair[0]] = pair[1]
	}
	return m
}

func TestStartup(t *testing.T) {
	c := serve(t, engine.Options{}).dial()
	for _, request := range []step{&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}} {
		c.send(request)
		if answer := make([]byte, 1); must(c.socket.Read(answer)) != 1 || answer[0] != 'N' {
			t.Fatalf("%T is answered with %q", request, answer)
		}
	}
	c.send(hello(protocolVersion+2, "user", "ann", "_pq_.x", "1", "TimeZone", "Asia/Tokyo",
		"options", `-c application_name=a\ b  -ctimezone=UTC --lock-timeout=5s`))
	c.expect("NegotiateProtocolVersion&{196608 [_pq_.x]}", "AuthenticationOk")
	replies := c.until("ready")
	for _, want := range []string{"application_name=a b", "TimeZone=Asia/Tokyo", "session_authorization=ann", "BackendKeyData"} {
		if !slices.Contains(replies, want) {
			t.Errorf("no %q in %q", want, replies)
		}
	}
	c.expectValue("SHOW lock_timeout", "5s")
	c.expectValue("SELECT current_database()", "ann")
}

func TestStartupIsRefused(t *testing.T) {
	s := serve(t, engine.Options{})
	for _, refusal := range []struct {
		message step
		code    string
	}{
		{[]byte("GET / HTTP/1.1\r\n\r\n"), "08P01"},
		{[]byte{0, 0, 0, 4}, "08P01"},
		{[]byte("\x00\x00\x00\x0c\x00\x03\x00\x00user"), "08P01"},
		{hello(protocolVersion, "user", strings.Repeat("a", smallMessage)), "08P01"},
		{hello(2<<16, "user", "ann"), "0A000"},
		{hello(protocolVersion), "28000"},
		{hello(protocolVersion, "user", "\xff"), "22021"},
		{hello(protocolVersion, "user", "ann", "replication", "database"), "0A000"},
		{hello(protocolVersion, "user", "ann", "options", "-x"), "42601"},
		{hello(protocolVersion, "user", "ann", "nonsense", "1"), "42704"},
	} {
		c := s.dial()
		c.send(refusal.message)
		if replies := c.until("closed"); !slices.Contains(replies, "FATAL "+refusal.code) {
			t.Errorf("%.60v gets %q, want %s", refusal.message, replies, refusal.code)
		}
		c.socket.Close()
	}
}
