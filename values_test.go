package freshet_test

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

type (
	celsius float32
	label   string
	stamp   time.Time
	ring    []ring
	cycle   *cycle
)

// A shout is stored in upper case.
type shout struct{ text string }

var errSilent = errors.New("silent")

func (s shout) Value() (driver.Value, error) {
	if s.text == "" {
		return nil, errSilent
	}
	return strings.ToUpper(s.text), nil
}

func (s *shout) Scan(src any) error {
	text, ok := src.(string)
	if s.text = strings.ToLower(text); !ok {
		return errSilent
	}
	return nil
}

type bigNumber struct{ n *big.Int }

func (b *bigNumber) Value() (driver.Value, error) { return b.n.String(), nil }

type address struct{ netip.Addr }

func (a address) Value() (driver.Value, error) { return a.String(), nil }

var (
	noon = time.Date(2020, 2, 29, 12, 0, 0, 1000, time.UTC)
	day  = time.Date(2020, 2, 29, 0, 0, 0, 0, time.UTC)
	east = noon.In(time.FixedZone("", 13*3600))
	uuid = [16]byte{0: 0xab, 15: 1}
)

const uuidText = "ab000000-0000-0000-0000-000000000001"

type conversion struct {
	sqlType, text string
	value         any
}

// twoWay are Go values that are written as the text, and read from it.
var twoWay = []conversion{
	{"bool", "true", true},
	{"int2", "-128", int8(-128)},
	{"int4", "65535", uint16(65535)},
	{"int8", "-9223372036854775808", int64(math.MinInt64)},
	{"int8", "3", 3.0},
	{"int8", "4611686018427387904", float64(1 << 62)},
	{"int8", "7", "7"},
	{"int8", "1000", time.Microsecond},
	{"numeric", "18446744073709551615", uint64(math.MaxUint64)},
	{"numeric", "0.1", 0.1},
	{"numeric", "1.50", "1.50"},
	{"float4", "0.1", celsius(0.1)},
	{"float8", "-Infinity", math.Inf(-1)},
	{"text", "é", label("é")},
	{"text", "raw", []byte("raw")},
	{"text", "HEY", shout{"hey"}},
	{"text", "HEY", &shout{"hey"}},
	{"bytea", `\x00ff`, []byte{0, 255}},
	{"bytea", `\x`, []byte{}},
	{"uuid", uuidText, uuid},
	{"uuid", uuidText, uuidText},
	{"timestamptz", "2020-02-29 12:00:00.000001+00", noon},
	{"timestamp", "2020-02-29 12:00:00.000001", stamp(noon)},
	{"date", "2020-02-29", day},
	{"date", "2020-02-29", sql.NullTime{Time: day, Valid: true}},
	{"interval", "25:00:00", 25 * time.Hour},
	{"interval", "00:00:01", sql.Null[time.Duration]{V: time.Second, Valid: true}},
	{"time", "01:30:00", 90 * time.Minute},
	{"int4", "5", new(new(5))},
	{"int4[]", "{1,NULL}", []*int{new(1), nil}},
	{"int4[]", "{}", []int{}},
	{"int4[]", "{{1,2},{3,4}}", [][]int{{1, 2}, {3, 4}}},
	{"int4[]", "{{1},{NULL}}", []any{[]any{int64(1)}, []any{nil}}},
	{"text[]", `{a,"b c"}`, []string{"a", "b c"}},
	{"text[]", `{HEY}`, []shout{{"hey"}}},
	{"bytea[]", `{"\\x01"}`, [][]byte{{1}}},
	{"uuid[]", "{" + uuidText + "}", [][16]byte{uuid}},
	{"json", `{"a":  1}`, json.RawMessage(`{"a":  1}`)},
	{"jsonb", `{"ID": 1, "Name": "a"}`, item{1, "a"}},
	{"jsonb", `{"a": [true]}`, map[string]any{"a": []any{true}}},
	{"jsonb", `[1, 2]`, []int{1, 2}},
	{"int4", "null", (*int)(nil)},
	{"int4", "null", sql.NullInt32{}},
	{"int4[]", "null", []int(nil)},
	{"text", "null", (*shout)(nil)},
	{"jsonb", "null", map[string]int(nil)},
}

func TestArguments(t *testing.T) {
	db := openAt(t, ":memory:")
	for _, c := range append([]conversion{
		{"text", "42", 42},
		{"text", "true", true},
		{"float8", "3", 3},
		{"bytea", `\x01`, `\x01`},
		{"uuid", uuidText, uuid[:]},
		{"int4[]", "{1,2}", "{1, 2}"},
		{"int4[]", "{1,2}", [2]int{1, 2}},
		{"timestamptz", "2020-02-29 12:00:00.000001+00", new(noon.Local())},
		{"timestamp", "2020-03-01 01:00:00.000001", &east},
		{"date", "2020-03-01", east},
		{"numeric", "12", &bigNumber{big.NewInt(12)}},
	}, twoWay...) {
		t.Run(c.sqlType, func(t *testing.T) {
			asText := "SELECT coalesce($1::" + c.sqlType + "::text, 'null')"
			equal(t, query[string](t, db, asText, c.value), []string{c.text})
			equal(t, get(t, newView[string](t, db, asText), c.value), []string{c.text})
		})
	}
}

func TestBadArguments(t *testing.T) {
	db := openAt(t, ":memory:")
	endless := ring{nil}
	endless[0] = endless
	for _, c := range []struct {
		sqlType, code string
		value         any
	}{
		{"int2", "22003", 1 << 15},
		{"int8", "22003", uint64(1 << 63)},
		{"int8", "22P02", 1.5},
		{"int8", "22P02", math.NaN()},
		{"int8", "42804", true},
		{"oid", "22003", -1},
		{"float4", "22003", 1e300},
		{"float8", "22003", int64(1<<53 + 1)},
		{"bool", "42804", 1},
		{"text", "22021", "\xff"},
		{"text", "22021", "a\x00"},
		{"text", "42804", item{}},
		{"text", "42804", make(chan int)},
		{"text", "22000", shout{}},
		{"uuid", "42804", [15]byte{}},
		{"time", "22008", 25 * time.Hour},
		{"timestamptz", "22008", time.Date(300000, 1, 1, 0, 0, 0, 0, time.UTC)},
		{"int4[]", "2202E", [][]int{{1}, {2, 3}}},
		{"int4[]", "2202E", [][]int{{}, {2}}},
		{"int4[]", "54000", endless},
		{"jsonb", "22P02", json.RawMessage("{")},
	} {
		t.Run(c.sqlType, func(t *testing.T) {
			cast := "SELECT $1::" + c.sqlType
			refused(t, errorOf(db.Query(t.Context(), cast, c.value)), c.code, "parameter $1")
			refused(t, errorOf(newView[any](t, db, cast).Get(t.Context(), c.value)), c.code, "parameter $1")
		})
	}
	causedBy(t, errorOf(db.Exec(t.Context(), "SELECT $1", shout{})), errSilent)

	// An Addr tells IPv4 from IPv6 by a pointer's identity, so a copy would be another address.
	home := address{netip.MustParseAddr("127.0.0.1")}
	equal(t, query[string](t, db, "SELECT $1", home), []string{"127.0.0.1"})
	refused(t, errorOf(newView[string](t, db, "SELECT $1").Get(t.Context(), home)), "42804", "key of a view")
}

func TestScanning(t *testing.T) {
	db := openAt(t, ":memory:")
	scan := func(t *testing.T, c conversion) (any, error) {
		rows, err := db.Query(t.Context(), "SELECT nullif($1, 'null')::"+c.sqlType+" AS c", c.text)
		noError(t, err)
		rows.Next()
		dst := reflect.New(reflect.TypeOf(c.value))
		err = rows.Scan(dst.Interface())
		return dst.Elem().Interface(), err
	}
	for _, c := range append([]conversion{
		{"numeric", "12.00", 12},
		{"bytea", `\x6869`, "hi"},
		{"interval", "1 day", 24 * time.Hour},
		{"date", "infinity", "infinity"},
	}, twoWay...) {
		t.Run(c.sqlType, func(t *testing.T) {
			got, err := scan(t, c)
			noError(t, err)
			equal(t, got, c.value)
		})
	}
	for code, cases := range map[string][]conversion{
		"22003": {
			{"int4", "128", int8(0)}, {"int4", "-1", uint(0)}, {"numeric", "1.5", 0}, {"numeric", "NaN", 0},
			{"numeric", "1e19", int64(0)}, {"numeric", "1e400", 0.0}, {"numeric", "1e-400", 0.0},
			{"float8", "1e300", float32(0)}, {"int8", "9223372036854775807", 0.0}, {"int4", "16777217", float32(0)},
		},
		"22004": {
			{"int4", "null", 0}, {"text", "null", ""}, {"int4[]", "{NULL}", []int{}},
			{"jsonb", "null", item{}}, {"jsonb", " null ", 0},
		},
		"22008": {{"date", "infinity", day}, {"interval", "1 month", time.Hour}, {"interval", "200000 days", time.Hour}},
		"2202E": {{"int4[]", "{{1}}", []int{}}, {"int4[]", "{1}", [][]int{}}},
		"22000": {{"int4", "1", shout{}}, {"jsonb", `{"ID": 1.5}`, item{}}, {"bytea", `\x01`, uuid}},
		"42804": {{"float8", "1", 0}, {"text", "1", 0}, {"int4", "1", false}, {"jsonb", "[1, 2]", [1]int{}}},
		"54000": {{"int4", "1", cycle(nil)}},
	} {
		for _, c := range cases {
			refused(t, errorOf(scan(t, c)), code, `column "c"`)
		}
	}
}

func TestScanningIntoAny(t *testing.T) {
	db := openAt(t, ":memory:")
	for expression, want := range map[string]any{
		"NULL": nil, "1": int64(1), "1.50": "1.50", "0.5::real": 0.5, "true": true, "'a'::bytea": []byte("a"),
		"date '2020-02-29'": day, "'[1]'::jsonb": json.RawMessage("[1]"), "ARRAY['a']": []any{"a"}, "ROW(1, 2)": "(1,2)",
	} {
		equal(t, query[any](t, db, "SELECT "+expression), []any{want})
	}
}
