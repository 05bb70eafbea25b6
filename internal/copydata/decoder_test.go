package copydata

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/pgtest"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	textFormat = rel.CopyFormat{Delimiter: '\t', Null: `\N`}
	csvFormat  = rel.CopyFormat{CSV: true, Delimiter: ',', Quote: '"', Escape: '"'}
)

func newDecoder(format rel.CopyFormat, second *value.Type, data io.Reader) *Decoder {
	t := &catalog.Table{
		Name: catalog.Name{Object: "t"}, Columns: []catalog.Column{{Name: "a", Type: value.Text}, {Name: "b", Type: second}},
	}
	c := &rel.CopyFrom{Target: &rel.Target{Table: t}, Columns: []int{0, 1}, Format: format}
	return NewDecoder(c, &expr.Env{Zone: time.UTC}, data)
}

func describeError(code, message, hint, where string) string {
	if code == sqlerr.CharacterNotInRepertoire {
		return code // PostgreSQL checks the encoding a buffer ahead, and quotes more bytes
	}
	return fmt.Sprintf("%s %q %q %q", code, message, hint, where)
}

func decode(d *Decoder) (text string) {
	for row := make(value.Row, 2); ; {
		if err := d.Next(row); errors.Is(err, ErrDone) {
			return text
		} else if err != nil {
			e := sqlerr.From(err)
			return describeError(e.Code, e.Message, e.Hint, e.Where)
		}
		text += fmt.Sprintf("%q ", []string{value.Text.Text(row[0], nil), d.columns[1].Type.Text(row[1], nil)})
	}
}

func decodeInPostgres(t *testing.T, conn *pgconn.PgConn, options, data string) (text string) {
	_, err := conn.CopyFrom(t.Context(), strings.NewReader(data), "COPY t (a, b) FROM STDIN ("+options+")")
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return describeError(e.Code, e.Message, e.Hint, e.Where)
	}
	for _, row := range query(t, conn, `WITH d AS (DELETE FROM t RETURNING *)
		SELECT coalesce(a, 'NULL'), coalesce(b::text, 'NULL') FROM d ORDER BY n`) {
		text += fmt.Sprintf("%q ", row)
	}
	return text
}

func query(t *testing.T, conn *pgconn.PgConn, sql string) [][][]byte {
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return results[0].Rows
}

func compare(t *testing.T, options string, format rel.CopyFormat, second *value.Type, inputs []string) {
	conn := pgtest.Connect(t)
	query(t, conn, "CREATE TEMP TABLE t (a text, b "+second.Name+", n serial)")
	newer := !strings.HasPrefix(conn.ParameterStatus("server_version"), "15")
	for _, data := range inputs {
		if newer && strings.Contains(data, `\.`) {
			continue // later versions have other rules for the end marker
		}
		want := decodeInPostgres(t, conn, options, data)
		for _, r := range []io.Reader{strings.NewReader(data), iotest.OneByteReader(strings.NewReader(data))} {
			if got := decode(newDecoder(format, second, r)); got != want {
				t.Fatalf("(%s) %q:\n got %s\nwant %s", options, data, got, want)
			}
		}
	}
}

// randomInputs returns lines that mostly have two fields, made of the given pieces.
func randomInputs(delimiter string, pieces ...string) (inputs []string) {
	rng := rand.New(rand.NewPCG(1, 1))
	pieces = append(pieces, "a", "b", "é", " ", delimiter, "\n", "\r", `\.`, `\`)
	for range 600 {
		data, newline := "", []string{"\n", "\n", "\r\n", "\r"}[rng.IntN(4)]
		for range 1 + rng.IntN(3) {
			for _, end := range []string{delimiter, newline} {
				for range rng.IntN(3) {
					data += pieces[rng.IntN(len(pieces))]
				}
				data += end
			}
		}
		inputs = append(inputs, []string{data, data[:len(data)-1], data + `\.` + newline + "x"}[rng.IntN(3)])
	}
	return inputs
}

func TestTextMatchesPostgres(t *testing.T) {
	compare(t, "FORMAT text", textFormat, value.Text, randomInputs("\t",
		`\N`, `\N`, `\\`, `\t`, `\n`, `\b\f\v\r`, `\101`, `\7`, `\18`, `\x41`, `\x`, `\xg`, `\x4`, `\q`, "\\\n", "\\\t"))
	compare(t, "FORMAT text", textFormat, value.Int4, []string{
		"", "\n", "a\t1\nb\tx\n", "a\t" + strings.Repeat("é", 80), `\0` + "\t1", `\xff` + "\t1", "\xff\t1", "a\x00\t1",
		`\.`, "a\t1\n\\.", "a\t1\\.\n", strings.Repeat("long", 50_000) + "\t1\n",
	})
}

func TestCSVMatchesPostgres(t *testing.T) {
	pieces := []string{`""`, `""`, `"a,b"`, `"a""b"`, "\"\n\"", "\"\r\n\"", `"`, `"\""`, `"\\"`, `"a"`, "x"}
	compare(t, "FORMAT csv", csvFormat, value.Text, randomInputs(",", pieces...))

	f := csvFormat
	f.Escape, f.Delimiter, f.Null, f.Header, f.ForceNull, f.ForceNotNull = '\\', ';', "a", true, []int{0}, []int{1}
	compare(t, `FORMAT csv, ESCAPE '\', DELIMITER ';', NULL 'a', HEADER, FORCE_NULL (a), FORCE_NOT_NULL (b)`,
		f, value.Text, randomInputs(";", pieces...))

	f = csvFormat
	f.Header, f.MatchHeader = true, true
	compare(t, "FORMAT csv, HEADER match", f, value.Int4, []string{"a,b\nx,1", "a,b", "a\n", "a,b,c\n", "a,c\n", "a,\n", ""})
}

func TestBinaryMatchesPostgres(t *testing.T) {
	const header, trailer = signature + "\x00\x00\x00\x00" + "\x00\x00\x00\x02xx", "\xff\xff"
	const first, second = "\x00\x02" + "\x00\x00\x00\x02hi", "\x00\x00\x00\x04\x00\x00\x01\x00"
	whole := header + first + second + first + "\xff\xff\xff\xff" + trailer
	inputs := []string{
		whole + "x", header + "\x00\x03", header + first + "\xff\xff\xff\xfe", header + first + "\x00\x00\x00\x01x",
		header + first + "\x00\x00\x00\x05xxxxx", signature + "\x00\x01\x00\x00", signature + "\x00\x02\x00\x00",
		signature + "\x00\x00\x00\x00\xff\xff\xff\xff", "PGCOPY\n\xff\n\x00 and more",
	}
	for n := range len(whole) + 1 {
		inputs = append(inputs, whole[:n])
	}
	compare(t, "FORMAT binary", rel.CopyFormat{Binary: true}, value.Int4, inputs)
}

func TestLongRowIsRefused(t *testing.T) {
	for data, format := range map[string]rel.CopyFormat{
		strings.Repeat("x", 101):        textFormat,
		strings.Repeat(`\\`, 101):       textFormat,
		`"` + strings.Repeat("\n", 200): csvFormat,
		signature + "\x00\x00\x00\x00\x00\x00\x00\x00" + "\x00\x02\x7f\xff\xff\xff": {Binary: true},
	} {
		d := newDecoder(format, value.Text, strings.NewReader(data))
		d.maxRow = 100
		if err := d.Next(make(value.Row, 2)); !sqlerr.Is(err, sqlerr.ProgramLimitExceeded) {
			t.Errorf("%q: %v", data, err)
		}
	}
}

func TestFailedSourceIsNotAnEnd(t *testing.T) {
	for data, format := range map[string]rel.CopyFormat{
		"a\tb\r": textFormat, "a\tb": textFormat, "\\.\n": textFormat,
		signature + "\x00\x00\x00\x00\x00\x00\x00\x00": {Binary: true},
	} {
		d := newDecoder(format, value.Text, io.MultiReader(strings.NewReader(data), iotest.ErrReader(io.ErrUnexpectedEOF)))
		if got := decode(d); !strings.Contains(got, io.ErrUnexpectedEOF.Error()) {
			t.Errorf("%q: %s", data, got)
		}
	}
}
