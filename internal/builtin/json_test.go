package builtin

import (
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

var (
	jsonSamples = []string{
		nullLiteral, "null", " true ", "false", "1", "1.0", "-2.5", `"a"`, `""`,
		"[]", "{}", "[[]]", `["a",1,null]`, "[1.00]",
		` [ {"a" : [1, 2]}, ["a"], "b\n\u00e9" ] `, `{"a":1}`, `{"a":null,"0":[]}`, `{"b":1}`, `{"aa":0}`,
		`{"bb":{"a":null,"c":[null,{"d":null}]},"a":{"a":[1,"]"]},"\u0061":{"a": [2, 1]}}`,
	}
	jsonTypes = []*value.Type{value.JSON, value.JSONB}
	jsonbDocs = literalsOf(value.JSONB, jsonSamples...)
	jsonKeys  = bareLiterals(nullLiteral, "a", "0", "bb", "")
	jsonPaths = bareLiterals(nullLiteral, "{}", "{a}", "{z}", "{0}", "{-1}",
		"{9}", "{-9}", "{a,a,1}", "{a,a,x}", "{0,a,-1}", "{z,z}",
		"{NULL}", "{a,NULL}", "{z,NULL}", `{" 1"}`, `{"1 "}`, `{""}`, "{{a},{a}}",
		"{a,0}", "{99999999999}").cast(value.ArrayOf(value.Text))

	// Something of each way of becoming JSON.
	jsonInputs = []phrases{
		smallInts[:2], literalsOf(value.Text, "\"\\/\b\x01\x7fé", nullLiteral), literalsOf(value.Bool, "t"), someMoods,
		literalsOf(value.Float8, "1e100", "-0", "1e-7", "NaN", "-Infinity"), literalsOf(value.Numeric, "1.50", "NaN"),
		literalsOf(value.Timestamptz, "2024-02-29 12:00:00.5", "0044-03-15 12:00 BC", "infinity"),
		literalsOf(value.Timestamp, "2024-02-29 12:00", "0044-03-15 BC", "-infinity"),
		literalsOf(value.Date, "0044-03-15 BC"),
		literalsOf(value.Time, "12:00"), literalsOf(value.Interval, "1 day 2 hours"), literalsOf(value.Bytea, "a"),
		literalsOf(value.OID, "7"), literalsOf(value.Bpchar.WithModifier(3+value.LengthOffset), "a"),
		intArrays, textArrays, literalsOf(value.JSON, ` {"b":1, "a":1e2}`, `"\u0000"`), jsonbDocs[13:16],
		rowsOf(smallInts[:2], textArrays[:3], jsonbDocs[15:16]), arraysOf(rowsOf(smallInts[:2]), rowsOf(smallInts[1:2])),
	}
)

func TestJSONLiterals(t *testing.T) {
	j := newPhraseJudge(t)
	for _, typ := range jsonTypes {
		j.check(literalsOf(typ, jsonSamples...), literalsOf(typ,
			"", " ", "nul", "True", "nulll", "1 2", "01", "-", "-0", "-0.00", "1.",
			".5", "+1", "1e", "1e+", "1E+2", "1.50e1", "12e-5",
			"0e5", "0.0e-2", "-0.001e2", "1e131072", "1e-16384", "0e-16384",
			"0e999999", "1e99999999999999999999", "1x", "NaN", "\f1",
			`"`, `"\`, `"\"`, `"\x"`, `"\u12"`, `"\u+123"`, `"\u00zz"`, `"\u0000"`,
			`"\ud83d\ude00"`, `"\ud83d"`, `"\ude00"`,
			`"\ud83dx"`, `"\ud83d\ud83d"`, `"\ufffd"`, "\"\t\"", `"\/\b\f\n\r\t\u001f\u007f"`,
			`"a"b`, "[", "[1", "[1,", "[1,]", "[,1]",
			"[1 2]", "[}", "]", "{", `{"a"}`, `{"a":}`, `{"a":1,}`, `{a:1}`,
			`{1:1}`, `{"a":1 "b":2}`, `{"a":1]`, `{"":1,"é":2,"z":3,"zz":4}`,
			strings.Repeat("[", 500)+strings.Repeat("]", 500), strings.Repeat("[", 100000),
			`"`+strings.Repeat("x", 300)+`"`))
	}
}

func TestReadingJSON(t *testing.T) {
	j := newPhraseJudge(t)
	for _, typ := range jsonTypes {
		docs := literalsOf(typ, append(slices.Clone(jsonSamples), `["\u0000",1]`, `{"a":1,"b":"\ud83d"}`)...)
		for _, arrow := range []string{">", ">>"} {
			j.check(docs.op("-"+arrow, jsonKeys), docs.op("-"+arrow, smallInts), docs.op("#"+arrow, jsonPaths))
		}
		for _, name := range []string{"_typeof", "_array_length", "_strip_nulls"} {
			j.check(callsOf(typ.Name+name, docs))
		}
		j.check(callsOf(typ.Name+"_extract_path", docs, jsonKeys),
			callsOf(typ.Name+"_extract_path_text", docs, jsonKeys[1:3], jsonKeys[:2]))
		for _, name := range []string{"_each", "_each_text", "_array_elements", "_array_elements_text", "_object_keys"} {
			j.checkRows(typ.Name+name, docs)
		}
		for _, to := range []*value.Type{
			value.JSON, value.JSONB, value.Text, value.Bool, value.Int2, value.Numeric, value.Float8,
		} {
			j.check(docs.cast(to))
		}
	}
	j.check(jsonKeys[1:2].op("->", jsonKeys[1:2]), literalsOf(value.JSON, "1").op("=", bareLiterals("1")))
}

func TestComparingJSONB(t *testing.T) {
	j := newPhraseJudge(t)
	for _, op := range []string{"=", "<", "@>", "<@"} {
		j.check(jsonbDocs.op(op, jsonbDocs))
	}
	parts := bareLiterals(`{"a":{"a":[1,1]}}`, `{"a":{"a":1}}`,
		`{"a":{},"bb":{"c":[{}]}}`, `[{"a":[]}]`, `[["a"],[]]`, `[null,"a"]`)
	j.check(jsonbDocs.op("@>", parts), jsonbDocs.op("?", jsonKeys),
		jsonbDocs.op("?|", jsonPaths), jsonbDocs.op("?&", jsonPaths))
}

func TestEditingJSONB(t *testing.T) {
	j, docs, seven, flags := newPhraseJudge(t), jsonbDocs[7:], bareLiterals("[7]"), bareLiterals("t", "f")
	j.check(jsonbDocs.op("||", jsonbDocs), docs.op("-", jsonKeys), docs.op("-", smallInts), docs.op("-", jsonPaths),
		docs.op("#-", jsonPaths), callsOf("jsonb_set", docs, jsonPaths, seven, flags),
		callsOf("jsonb_set", docs, jsonPaths[2:4], seven),
		callsOf("jsonb_insert", docs, jsonPaths, seven, flags), callsOf("jsonb_pretty", jsonbDocs),
		callsOf("jsonb_set_lax", jsonbDocs[15:16], jsonPaths[:4],
			bareLiterals("7", nullLiteral), bareLiterals("t", "f", nullLiteral),
			bareLiterals("use_json_null", "delete_key", "return_target", "raise_exception", "other", nullLiteral)))
}

func TestJSONBSubscripts(t *testing.T) {
	j, steps := newPhraseJudge(t), slices.Concat(jsonKeys[:3], smallInts[1:3], smallInts[5:], literalsOf(value.Int4, "-9"))
	j.check(subscriptPhrases(jsonbDocs, "[%s]", slices.Concat(steps, literalsOf(value.Int8, "0"))),
		subscriptPhrases(jsonbDocs[14:], "[%s][%s]", steps), subscriptPhrases(jsonbDocs[:1], "[%s:]", steps[:1]))
	j.checkAssignment(value.JSONB, jsonbDocs, steps, bareLiterals("7", nullLiteral))
	j.checkAssignment(value.JSONB, slices.Concat(jsonbDocs[:2], jsonbDocs[12:17]), steps[1:], steps[1:], bareLiterals("7"))
}

func TestJSONPathIsRefusedByName(t *testing.T) {
	doc, path := jsonbDocs[1:2], bareLiterals("$")
	for _, p := range slices.Concat(doc.op("@?", path), doc.op("@@", path), callsOf("jsonb_path_query", doc, path)) {
		if _, err := p.build(&Resolver{}); !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
			t.Errorf("%s: %v", p.sql, err)
		}
	}
}

func TestBuildingJSON(t *testing.T) {
	j, inputs := newPhraseJudge(t), slices.Concat(jsonInputs...)
	lists := literalsOf(value.ArrayOf(value.Text), "{}", "{a}", "{a,NULL}",
		"{NULL,a}", "{b,1,a,2}", "{{b,1},{a,2}}", "{{a},{b}}", "{{{a,b}}}")
	for _, typ := range jsonTypes {
		j.check(callsOf("to_"+typ.Name, inputs), callsOf("to_"+typ.Name, jsonKeys[1:2]),
			callsOf(typ.Name+"_build_array"), callsOf(typ.Name+"_build_array", jsonKeys[:2], inputs),
			callsOf(typ.Name+"_build_object"), callsOf(typ.Name+"_build_object", jsonKeys),
			callsOf(typ.Name+"_build_object", inputs, jsonKeys[1:2]),
			callsOf(typ.Name+"_build_object", jsonKeys[1:3], smallInts[1:2], jsonKeys[1:2], inputs),
			callsOf(typ.Name+"_object", lists), callsOf(typ.Name+"_object", lists, lists))
		for _, values := range jsonInputs {
			j.checkAggregate(typ.Name+"_agg", values)
			j.checkAggregate(typ.Name+"_object_agg", literalsOf(value.Text, "bb", "a"), values)
			j.checkAggregate(typ.Name+"_object_agg", values, smallInts[:2])
		}
	}
	for _, name := range []string{"array_to_json", "row_to_json"} {
		j.check(callsOf(name, inputs), callsOf(name, inputs, bareLiterals("t")))
	}
}

func init() {
	for _, name := range []string{"json_to_record", "json_to_recordset", "jsonb_to_record", "jsonb_to_recordset"} {
		notCompared[name] = "it needs a column definition list, so the engine's scripts compare it"
	}
}
