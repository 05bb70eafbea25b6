package httpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestAnswerShape(t *testing.T) {
	s := start(t, Options{})
	v := s.sql("CREATE TABLE t (id int PRIMARY KEY, name text)").Version
	same(t, s.sql("INSERT INTO t VALUES (1, 'a'), (2, NULL)").Body,
		fmt.Sprintf(`{"version":%d,"columns":[],"rows":[],"tag":"INSERT 0 2","count":2}`, v+1))
	same(t, s.sql("DELETE FROM t WHERE id = 3").Version, v+1)
	same(t, s.sql("SELECT * FROM t ORDER BY id;").Body, fmt.Sprintf(`{"version":%d,`+
		`"columns":[{"name":"id","type":"int4"},{"name":"name","type":"text"}],`+
		`"rows":[[1,"a"],[2,null]],"tag":"SELECT 2","count":2}`, v+1))
}

func TestFormats(t *testing.T) {
	s := start(t, Options{})
	for _, c := range []struct{ expression, natural, text string }{
		{"NULL::int", `null`, `null`},
		{"true", `true`, `"t"`},
		{"-9007199254740991", `-9007199254740991`, `"-9007199254740991"`},
		{"9007199254740992", `"9007199254740992"`, `"9007199254740992"`},
		{"12.50", `12.50`, `"12.50"`},
		{"100::numeric", `100`, `"100"`},
		{"1 / 3.0", `"0.33333333333333333333"`, `"0.33333333333333333333"`},
		{"1e20", `"100000000000000000000"`, `"100000000000000000000"`},
		{"'NaN'::numeric", `"NaN"`, `"NaN"`},
		{"0.1::float8", `0.1`, `"0.1"`},
		{"'-inf'::float8", `"-Infinity"`, `"-Infinity"`},
		{`E'a"\n'`, `"a\"\n"`, `"a\"\n"`},
		{`'\x01'::bytea`, `"\\x01"`, `"\\x01"`},
		{"'2024-01-02 03:04:05+01'::timestamptz", `"2024-01-02T02:04:05+00:00"`, `"2024-01-02 02:04:05+00"`},
		{`E'{"a":\n1}'::json`, `{"a": 1}`, `"{\"a\":\n1}"`},
		{`'[1,{"b":null}]'::jsonb`, `[1, {"b": null}]`, `"[1, {\"b\": null}]"`},
		{"'{}'::int[]", `[]`, `"{}"`},
		{"'{{1,NULL},{3,9007199254740993}}'::int8[]", `[[1,null],[3,"9007199254740993"]]`, `"{{1,NULL},{3,9007199254740993}}"`},
		{"ROW(1, 9007199254740993)", `{"f1":1,"f2":"9007199254740993"}`, `"(1,9007199254740993)"`},
	} {
		same(t, string(s.sql("SELECT "+c.expression).Rows), "[["+c.natural+"]]")
		same(t, string(s.sql("SELECT "+c.expression, `"format":"text"`).Rows), "[["+c.text+"]]")
	}
}

func TestParameters(t *testing.T) {
	s := start(t, Options{})
	for _, c := range []struct{ cast, param, want string }{
		{"int", `null`, `null`},
		{"int", `" 7"`, `"7"`},
		{"bool", `false`, `"f"`},
		{"int8", `9007199254740993`, `"9007199254740993"`},
		{"numeric", ` 0.1000000000000000000000010 `, `"0.1000000000000000000000010"`},
		{"text", `1.50`, `"1.50"`},
		{"text", `"\ud83d\ude00\n"`, `"😀\n"`},
		{"date", `"2024-02-29"`, `"2024-02-29"`},
		{"int[]", `[]`, `"{}"`},
		{"int[]", `"{1,2}"`, `"{1,2}"`},
		{"int[]", `[[1, null], ["3", 4]]`, `"{{1,NULL},{3,4}}"`},
		{"text[]", `["NULL", "a\",\\", ""]`, `"{\"NULL\",\"a\\\",\\\\\",\"\"}"`},
		{"jsonb", `{"a": [1.10]}`, `"{\"a\": [1.10]}"`},
		{"jsonb", `"[1]"`, `"[1]"`},
		{"jsonb[]", `[[1], {}]`, `"{[1],\"{}\"}"`},
	} {
		same(t, string(s.sql("SELECT $1::"+c.cast, `"format":"text"`, `"params":[`+c.param+`]`).Rows), "[["+c.want+"]]")
	}
	for _, c := range []struct{ cast, param, code string }{
		{"int", `1.5`, "22P02"},
		{"int", `[1]`, "22P02"},
		{"int2", `40000`, "22003"},
		{"int[]", `[[1], 2]`, "22P02"},
		{"text", `"\u0000"`, "22P05"},
		{"text[]", `["\ud83d"]`, "22P02"},
	} {
		r := s.try("SELECT $1::"+c.cast, `"params":[`+c.param+`]`)
		r.refused(t, http.StatusBadRequest, c.code, "")
		same(t, r.Error.Where, "parameter $1")
	}
}

func TestARequestIsOneTransaction(t *testing.T) {
	s := start(t, Options{})
	r := s.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1); SELECT count(*) FROM t")
	same(t, string(r.Rows), "[[1]]")
	same(t, r.Version, s.engine.Version())
	s.try("INSERT INTO t VALUES (2); INSERT INTO t VALUES (1)").refused(t, http.StatusConflict, "23505", "duplicate key")
	s.try("BEGIN; INSERT INTO t VALUES (3)").refused(t, http.StatusBadRequest, "25001", "rolled back")
	s.try("BEGIN").refused(t, http.StatusBadRequest, "25001", "rolled back")
	s.try("INSERT INTO t VALUES ($1); SELECT 1", `"params":[4]`).refused(t, http.StatusBadRequest, "42601", "multiple")
	s.sql("BEGIN; INSERT INTO t VALUES (5); COMMIT")
	same(t, string(s.sql("SELECT id FROM t ORDER BY id").Rows), "[[1],[5]]")
}

func TestSettingsLastForOneRequest(t *testing.T) {
	s := start(t, Options{})
	const query = "SELECT '2024-01-01 00:00+00'::timestamptz"
	same(t, string(s.sql("SET TIME ZONE 2; "+query).Rows), `[["2024-01-01T02:00:00+02:00"]]`)
	same(t, string(s.sql(query).Rows), `[["2024-01-01T00:00:00+00:00"]]`)
}

func TestBigAnswer(t *testing.T) {
	var rows [][]int
	must(t, json.Unmarshal(start(t, Options{}).sql("SELECT n, -n FROM generate_series(1, 30000) n ORDER BY n").Rows, &rows))
	same(t, len(rows), 30000)
	for i, row := range rows {
		same(t, [2]int(row), [2]int{i + 1, -i - 1})
	}
}

func TestMinVersion(t *testing.T) {
	s := start(t, Options{})
	next := s.sql("CREATE TABLE t (id int)").Version + 1
	answer := s.send("/v1/query", statement("SELECT id FROM t", fmt.Sprint(`"min_version":`, next)))
	s.sql("INSERT INTO t VALUES (1)")
	r := readReply(t, answer())
	same(t, r.Version, next)
	same(t, string(r.Rows), "[[1]]")

	start(t, Options{VersionTimeout: time.Millisecond}).try("SELECT 1", `"min_version":99`).
		refused(t, http.StatusGatewayTimeout, "57014", "version 99")
}
