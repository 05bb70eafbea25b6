package builtin

import (
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A stringUnit is what the positions in a string count: characters in text, and bytes in bytea.
type stringUnit struct {
	count func(s string) int64
	cut   func(s string, n int64) (head, tail string)
}

var (
	inCharacters = stringUnit{characterCount, cutAtCharacter}
	inBytes      = stringUnit{
		count: func(s string) int64 { return int64(len(s)) },
		cut: func(s string, n int64) (head, tail string) {
			n = min(max(n, 0), int64(len(s)))
			return s[:n], s[n:]
		},
	}
)

func init() {
	text, int4 := value.Text, value.Int4
	for t, unit := range map[*value.Type]stringUnit{text: inCharacters, value.Bytea: inBytes} {
		function("length", int4, t).infallible().unary(unit.length)
		function("octet_length", int4, t).infallible().unary(inBytes.length)
		function("bit_length", int4, t).unary(func(_ *expr.Env, a value.Value) (value.Value, error) {
			return int4Width.checked(8*int64(len(a.Str())), false)
		})
		for _, name := range []string{"substring", "substr"} {
			function(name, t, t, int4).infallible().binary(unit.from)
			function(name, t, t, int4, int4).nary(unit.substring)
		}
		function("position", int4, t, t).infallible().binary(unit.position)
		function("overlay", t, t, t, int4).nary(unit.overlay)
		function("overlay", t, t, t, int4, int4).nary(unit.overlay)
	}
	function("octet_length", int4, value.Bpchar).infallible().unary(inBytes.length)
	function("char_length", int4, text).infallible().unary(inCharacters.length)
	function("character_length", int4, text).infallible().unary(inCharacters.length)
	function("strpos", int4, text, text).infallible().binary(inCharacters.position)
	function("left", text, text, int4).infallible().binary(leftCharacters)
	function("right", text, text, int4).infallible().binary(rightCharacters)
}

func characterCount(s string) int64 { return int64(utf8.RuneCountInString(s)) }

func (u stringUnit) length(_ *expr.Env, s value.Value) (value.Value, error) {
	return value.Int(u.count(s.Str())), nil
}

func (u stringUnit) from(_ *expr.Env, s, start value.Value) (value.Value, error) {
	_, tail := u.cut(s.Str(), start.Int()-1)
	return value.String(tail), nil
}

var errNegativeSubstring error = sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")

func (u stringUnit) substring(env *expr.Env, args value.Row) (value.Value, error) {
	if args[2].Int() < 0 {
		return value.Null, errNegativeSubstring
	}
	head, _ := u.cut(args[0].Str(), args[1].Int()-1+args[2].Int())
	return u.from(env, value.String(head), args[1])
}

func (u stringUnit) position(_ *expr.Env, s, part value.Value) (value.Value, error) {
	before, _, found := strings.Cut(s.Str(), part.Str())
	if !found {
		return value.Int(0), nil
	}
	return value.Int(u.count(before) + 1), nil
}

func (u stringUnit) overlay(_ *expr.Env, args value.Row) (value.Value, error) {
	s, insert, start, replaced := args[0].Str(), args[1].Str(), args[2].Int(), u.count(args[1].Str())
	if len(args) > 3 {
		replaced = args[3].Int()
	}
	if start <= 0 {
		return value.Null, errNegativeSubstring
	} else if _, err := int4Width.checked(start+replaced, false); err != nil {
		return value.Null, err
	}
	head, _ := u.cut(s, start-1)
	_, tail := u.cut(s, start-1+replaced)
	return sizedString(head + insert + tail)
}

func leftCharacters(_ *expr.Env, s, count value.Value) (value.Value, error) {
	n := count.Int()
	if n < 0 {
		n += characterCount(s.Str())
	}
	head, _ := cutAtCharacter(s.Str(), n)
	return value.String(head), nil
}

func rightCharacters(_ *expr.Env, s, count value.Value) (value.Value, error) {
	skipped := int4Width.wrap(-count.Int()) // PostgreSQL's negation wraps too
	if count.Int() >= 0 {
		skipped += characterCount(s.Str())
	}
	_, tail := cutAtCharacter(s.Str(), skipped)
	return value.String(tail), nil
}
