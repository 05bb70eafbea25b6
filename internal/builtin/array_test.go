package builtin

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

var (
	intArrays = literalsOf(value.ArrayOf(value.Int4), nullLiteral, "{}", "{1}", "{1,2}", "{2,NULL,1,2}", "[0:1]={1,2}",
		"[-2:0]={3,2,1}", "{{1,2}}", "{{1},{2}}", "{{1,2},{3,NULL}}", "[0:1][2:3]={{1,2},{3,4}}", "{{{1,2},{3,4}}}",
		"{"+strings.Repeat("2,1,", 40)+"3}")
	textArrays = literalsOf(value.ArrayOf(value.Text), nullLiteral, "{}",
		`{a,"",NULL,"null","b c","\"\\"}`, "{a}", "{{a},{é}}")
	numArrays  = literalsOf(value.ArrayOf(value.Numeric), "{1.0,2.55}", "{1.00,NaN}", "{1}", "{1.00,2.550}")
	moodArrays = literalsOf(value.ArrayOf(moodType), `{happy,"so so"}`, "{sad}", "{happy,sad}")
	smallInts  = literalsOf(value.Int4, nullLiteral, "-1", "0", "1", "2", "5")
	someMoods  = literalsOf(moodType, nullLiteral, "sad", "so so", "happy")
)

func init() { notCompared["array_set"] = "stands for an assignment in UPDATE" }

func TestArrayLiterals(t *testing.T) {
	newPhraseJudge(t).check(literalsOf(value.ArrayOf(value.Text),
		"", "a", "{", "}", "{}}", "{} x", " { } ", "{,}", "{a,}", "{,a}", "{a,,b}", "{ a b , c }", `{"a" , "b"}`, `{"a"b}`,
		`{a"b"}`, `{"a""b"}`, `{"a}`, `{a\}`, `{a\,b}`, `{a\ }`, `{\ a}`,
		`{\NULL,nUlL,"NULL"}`, `{"\\","\""}`, `{a\`, "{é,\té}",
		"{{a},b}", "{a,{b}}", "{{a},{b,c}}", "{{a}{b}}", "{{a},{}}", "{{},{a}}", "{{}}", "{{},{}}", "{a{b}", "{'}",
		"{{{{{{a}}}}}}", "{{{{{{{a}}}}}}}", "[1]={a}", "[2]={a}", "[0:0]={a}", "[0:0] = {a}", " [0:0] [1:1]={{a}}",
		"[1:0]={}", "[1:1]={}", "[1:1]{a}", "[:1]={a}", "[1:]={a}", "[a]={a}", "[1={a}", "[+1:+1]={a}", "[1][1]={a}",
		"[-2147483648:-2147483648]={a}", "[2147483646:2147483646]={a}", "[2147483647:2147483647]={a}",
		"[1][1][1][1][1][1][1]={a}",
	), literalsOf(value.ArrayOf(value.Int2), "{1,x}", "{99999}", "{x,}", `{" 1 "}`),
		literalsOf(value.ArrayOf(value.Bytea), `{"\\x00ff",a}`), literalsOf(value.ArrayOf(value.Bool), "{t,no}"),
		literalsOf(value.ArrayOf(value.Timestamptz), `{2024-02-29 12:00,infinity}`),
		literalsOf(value.ArrayOf(value.JSONB), `{"{\"a\":1}",null,"null"}`), literalsOf(value.ArrayOf(moodType), "{glad}"))
}

func TestBinaryFormsOfContainers(t *testing.T) {
	j := newPhraseJudge(t)
	j.binaryToo = true
	j.check(intArrays, textArrays, numArrays, rowsOf(smallInts[:2], textArrays), arraysOf(rowsOf(smallInts[:2])),
		jsonbDocs, literalsOf(value.JSON, jsonSamples...))
}

func TestArrayOperators(t *testing.T) {
	j := newPhraseJudge(t)
	for _, op := range []string{"=", "<", "@>", "<@", "&&", "||"} {
		for _, arrays := range []phrases{intArrays, textArrays, numArrays, moodArrays} {
			j.check(arrays.op(op, arrays))
		}
		j.check(intArrays[3:4].op(op, slices.Concat(bareLiterals("{1}", "1", nullLiteral), numArrays, textArrays[3:4])))
	}
	j.check(intArrays.op("||", smallInts[:2]), smallInts[:2].op("||", intArrays), numArrays.op("||", smallInts),
		textArrays.op("||", literalsOf(value.Varchar, "x")), literalsOf(value.Text, "x").op("||", textArrays))
}

func TestArrayCasts(t *testing.T) {
	j := newPhraseJudge(t)
	for _, elem := range []*value.Type{
		value.Int8, value.Text, value.Bool, value.Float8, value.Date, moodType,
		value.Varchar.WithModifier(2 + value.LengthOffset), value.Numeric.WithModifier(value.NumericModifier(2, 1)),
	} {
		j.check(slices.Concat(intArrays, textArrays, numArrays, moodArrays,
			bareLiterals("{1.25}")).cast(value.ArrayOf(elem)))
	}
	j.check(intArrays.cast(value.Text).cast(value.ArrayOf(value.Int2)), intArrays[2:3].cast(value.Int4))
}

func TestArrayFunctions(t *testing.T) {
	j, words := newPhraseJudge(t), bareLiterals(nullLiteral, "", ",", "a", "a,,é,a", "é,")
	for _, name := range []string{"cardinality", "array_ndims", "array_dims"} {
		j.check(callsOf(name, intArrays), callsOf(name, words[:1]))
	}
	for _, name := range []string{
		"array_length", "array_lower", "array_upper", "array_append", "array_remove", "array_position", "array_positions",
	} {
		j.check(callsOf(name, intArrays, smallInts), callsOf(name, numArrays, smallInts))
	}
	shapes := literalsOf(value.ArrayOf(value.Int4), nullLiteral, "{}", "{0}", "{2}", "{2,3}", "{-1}", "{NULL}", "{{1}}",
		"{1,1,1,1,1,1,1}", "{100000,100000}")
	j.check(callsOf("array_prepend", smallInts, intArrays), callsOf("array_cat", intArrays, numArrays),
		callsOf("trim_array", intArrays, smallInts), callsOf("array_position", intArrays[:7], smallInts, smallInts),
		callsOf("array_replace", intArrays, smallInts[:5], smallInts[:2]),
		callsOf("array_fill", smallInts[:2], shapes), callsOf("array_fill", smallInts[1:2], shapes[:6], shapes[:6]),
		callsOf("array_to_string", textArrays, words), callsOf("array_to_string", intArrays, words[:3], words[:4]),
		callsOf("string_to_array", words, words), callsOf("string_to_array", words, words, words),
		callsOf("array_remove", literalsOf(value.ArrayOf(value.JSON), "{1}"), bareLiterals("1")))
	j.checkRows("string_to_table", words, words, words[:2])
	j.checkRows("unnest", slices.Concat(intArrays, moodArrays, smallInts[:1]))
	j.checkRows("unnest", intArrays, textArrays)
	j.checkRows("generate_subscripts", intArrays, smallInts)
	j.checkRows("generate_subscripts", intArrays, smallInts[3:5], bareLiterals("t", nullLiteral))
}

func TestArrayConstructor(t *testing.T) {
	items := slices.Concat(smallInts[:2], bareLiterals("1", "{1}", nullLiteral), literalsOf(value.Numeric, "1.50"),
		literalsOf(value.Text, "a"), intArrays[:9], numArrays[:1], someMoods[1:2])
	newPhraseJudge(t).check(arraysOf(), arraysOf(items), arraysOf(items, items))
}

func quantifiedPhrases(left phrases, op string, arrays phrases, all bool) phrases {
	word := map[bool]string{false: " ANY (", true: " ALL ("}[all]
	return compose("%s)", " "+op+word, []phrases{left, arrays}, func(r *Resolver, args []*expr.Expr) (*expr.Expr, error) {
		return r.Quantified(op, args[0], args[1], all)
	})
}

func TestAnyAndAll(t *testing.T) {
	j := newPhraseJudge(t)
	left := slices.Concat(smallInts[:1], smallInts[3:5], bareLiterals("1"), literalsOf(value.Numeric, "1.0"),
		literalsOf(value.Int8, "2"), literalsOf(value.Varchar, "a"),
		literalsOf(value.Float4, "2.55"), someMoods[1:2], intArrays[2:3])
	arrays := slices.Concat(intArrays[:5], numArrays[:1], textArrays[2:4],
		moodArrays[1:], bareLiterals("{1}", nullLiteral), smallInts[:1])
	for _, op := range []string{"=", "<>", "<", "~~", "+"} {
		j.check(quantifiedPhrases(left, op, arrays, false), quantifiedPhrases(left, op, arrays, true))
	}
}

func TestEqualsAnyIsAMembershipOfTheBareColumn(t *testing.T) {
	var inferred *value.Type
	r := Resolver{InferParam: func(_ int, t *value.Type) error { inferred = t; return nil }}
	e, err := r.Quantified("=", expr.NewColumn(value.Int8, 3), expr.NewParam(value.Unknown, 0), false)
	if err != nil || e.String() != "(#3 = ANY ($1))" || inferred != value.ArrayOf(value.Int8) {
		t.Errorf("got %v with a parameter of %v, %v", e, inferred, err)
	}
}

// subscriptPhrases fills each %s of a pattern such as "[%s:][%s]" with one of the bounds.
func subscriptPhrases(targets phrases, pattern string, bounds phrases) (all phrases) {
	lists := append([]phrases{targets}, slices.Repeat([]phrases{bounds}, strings.Count(pattern, "%s"))...)
	eachCombination(lists, func(chosen phrases) {
		sql := "(" + chosen[0].sql + ")" + pattern
		for _, p := range chosen[1:] {
			sql = strings.Replace(sql, "%s", p.sql, 1)
		}
		all = append(all, phrase{sql, func(r *Resolver) (*expr.Expr, error) {
			args, err := chosen.buildAll(r)
			if err != nil {
				return nil, err
			}
			return r.Subscript(args[0], subscriptsByPattern(pattern, args[1:]))
		}})
	})
	return all
}

func subscriptsByPattern(pattern string, bounds []*expr.Expr) (subscripts []Subscript) {
	for inside := range strings.SplitSeq(strings.Trim(pattern, "[]"), "][") {
		s := Subscript{Slice: strings.Contains(inside, ":")}
		if strings.HasPrefix(inside, "%s:") {
			s.Lower, bounds = bounds[0], bounds[1:]
		}
		if strings.HasSuffix(inside, "%s") {
			s.Upper, bounds = bounds[0], bounds[1:]
		}
		subscripts = append(subscripts, s)
	}
	return subscripts
}

func TestArraySubscripts(t *testing.T) {
	j := newPhraseJudge(t)
	for _, pattern := range []string{
		"[%s]", "[%s][%s]", "[%s:%s]", "[:]", "[%s:]", "[:%s][%s]", "[:][:][%s:]", "[:][:][:][:][:][:][:]",
	} {
		j.check(subscriptPhrases(intArrays, pattern, smallInts))
	}
	odd := slices.Concat(bareLiterals("1", "x"), literalsOf(value.Numeric, "1.5", "1e10"), literalsOf(value.Text, "1"))
	j.check(subscriptPhrases(slices.Concat(textArrays, smallInts[:1]), "[%s]", odd))
}

// checkAssignment compares array_set with an UPDATE. The lists are targets, subscripts and elements.
func (j phraseJudge) checkAssignment(t *value.Type, lists ...phrases) {
	j.exec("DROP TABLE IF EXISTS target; CREATE UNLOGGED TABLE target (a " + t.String() + ")")
	eachCombination(lists, func(chosen phrases) {
		last := len(chosen) - 1
		j.exec("DELETE FROM target; INSERT INTO target VALUES (" + chosen[0].sql + ")")
		sql := fmt.Sprintf("UPDATE target SET a[%s] = %s RETURNING a", chosen[1:last].join("]["), chosen[last].sql)
		j.checkAs(sql, callsOf("array_set", slices.Collect(slices.Chunk(chosen, 1))...)[0])
	})
}

func TestAssignmentToAnElement(t *testing.T) {
	j, ints := newPhraseJudge(t), value.ArrayOf(value.Int4)
	j.checkAssignment(ints, intArrays, slices.Concat(smallInts, literalsOf(value.Int4, "2000000000")), smallInts[:2])
	j.checkAssignment(ints, intArrays, smallInts[2:5], smallInts[2:5], literalsOf(value.Numeric, "6.5"))
	j.checkAssignment(ints, intArrays[:1], smallInts[3:4], literalsOf(value.Text, "1"))
}

func TestEnums(t *testing.T) {
	newPhraseJudge(t).check(someMoods.op("<", someMoods), someMoods.op("=", bareLiterals("sad", "glad")),
		someMoods.op("=", literalsOf(value.Text, "sad")),
		someMoods.cast(value.Text).cast(moodType), someMoods.cast(value.Int4),
		callsOf("enum_first", someMoods), callsOf("enum_last", someMoods), callsOf("enum_range", someMoods),
		callsOf("enum_range", someMoods, someMoods), callsOf("enum_first", smallInts[:1]))
}

func TestRecords(t *testing.T) {
	texts := literalsOf(value.Text, nullLiteral, "", "a b", `"\`, "(,)", "null")
	records := rowsOf(smallInts[:2], texts)
	asValues := subscriptPhrases(arraysOf(records), "[%s]", smallInts[3:4]) // ROW = ROW is another construct
	newPhraseJudge(t).check(rowsOf(), records, rowsOf(records, textArrays),
		arraysOf(records, records[:2]), records.cast(value.Text),
		asValues.op("<", asValues), asValues.op("=", asValues), literalsOf(value.Record, "(1)"),
		arraysOf(rowsOf(smallInts[:2]), rowsOf(literalsOf(value.Numeric, "2.50"))), records.cast(value.Record))
}

func TestRecordsThatDifferOnlyInNamesAreNotEqual(t *testing.T) {
	fields := []*expr.Expr{int4Const(7), int4Const(8)}
	if Record([]string{"a", "b"}, fields).Equal(Record([]string{"a", "c"}, fields)) {
		t.Error("the two would share a plan, though their JSON differs")
	}
	if v, err := expr.Compile(FieldOf(Record(nil, fields), 1))(&expr.Env{}, nil); err != nil || v.Int() != 8 {
		t.Errorf("second field = %d, %v", v.Int(), err)
	}
}

func TestDeeplyNestedRecordIsRefused(t *testing.T) {
	e := expr.NewConst(value.Text, value.String(`"`))
	for range 40 {
		e = Record(nil, []*expr.Expr{e})
	}
	if _, err := expr.Compile(e)(&expr.Env{}, nil); !sqlerr.Is(err, sqlerr.ProgramLimitExceeded) {
		t.Errorf("got %v for a record whose text would have 2^40 quotes", err)
	}
}

func TestArrayAggregate(t *testing.T) {
	j := newPhraseJudge(t)
	for _, inputs := range []phrases{
		smallInts, someMoods, rowsOf(smallInts), intArrays, intArrays[1:], intArrays[2:], intArrays[3:4], intArrays[10:11],
		numArrays[:2], slices.Concat(intArrays[3:4], intArrays[5:6]), slices.Concat(intArrays[3:4], intArrays[:1]),
	} {
		j.checkAggregate("array_agg", inputs)
	}
}

func TestRegexpsThatYieldArrays(t *testing.T) {
	j, texts := newPhraseJudge(t), bareLiterals(nullLiteral, "", "abc abc", " a,é,,B ")
	patterns := bareLiterals("", "b", ",", `\s*`, `\s+`, "b*", "(a)(x)?", "(.)(.)", "^.", "$", `\y`, "z", "(")
	flags := bareLiterals("g", "i", "gi", "z", nullLiteral)
	for _, name := range []string{"regexp_match", "regexp_split_to_array"} {
		j.check(callsOf(name, texts, patterns), callsOf(name, texts, patterns[:2], flags))
	}
	for _, name := range []string{"regexp_matches", "regexp_split_to_table"} {
		j.checkRows(name, texts, patterns)
		j.checkRows(name, texts, patterns[:12], flags)
	}
}
