package builtin

import (
	"strings"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

func init() {
	for name, decisive := range map[string]bool{"bool_and": false, "every": false, "bool_or": true} {
		aggregate(name, value.Bool, value.Bool).invertible(func() expr.Accumulator { return &truthCount{decisive: decisive} })
	}
	for _, t := range []*value.Type{value.Text, value.Bytea} {
		aggregate("string_agg", t, t, t).folded(func() expr.Accumulator { return new(stringFold) })
	}
	for name, combine := range map[string]func(bits, n, times int64) int64{
		"bit_and": func(bits, n, _ int64) int64 { return bits & n },
		"bit_or":  func(bits, n, _ int64) int64 { return bits | n },
		"bit_xor": func(bits, n, times int64) int64 { return bits ^ n*(times&1) },
	} {
		for _, w := range integerWidths {
			aggregate(name, w.t, w.t).folded(func() expr.Accumulator { return &bitFold{combine: combine} })
		}
	}
}

// A truthCount is AND, which one false decides, or OR, which one true decides.
type truthCount struct {
	count, deciding int64
	decisive        bool
}

func (c *truthCount) Add(args value.Row, weight int64) {
	if c.count += weight; args[0].Bool() == c.decisive {
		c.deciding += weight
	}
}

func (c *truthCount) Result(*expr.Env) (value.Value, error) {
	if c.count == 0 {
		return value.Null, nil
	}
	return value.Boolean((c.deciding != 0) == c.decisive), nil
}

func (c *truthCount) Size() int { return 24 }

// A stringFold stops growing once it is too large to be a result.
type stringFold struct {
	text    strings.Builder
	started bool
}

func (f *stringFold) Add(args value.Row, weight int64) {
	item, separator := args[0].Str(), args[1].Str()
	if len(item)+len(separator) == 0 {
		weight = 1
	}
	for ; weight > 0 && f.text.Len() <= value.MaxSize; weight-- {
		if f.started {
			f.text.WriteString(separator)
		}
		f.text.WriteString(item)
		f.started = true
	}
}

func (f *stringFold) Result(*expr.Env) (value.Value, error) {
	if !f.started {
		return value.Null, nil
	}
	return sizedString(f.text.String())
}

func (f *stringFold) Size() int { return 40 + f.text.Cap() }

type bitFold struct {
	bits    value.Value
	combine func(bits, n, times int64) int64
}

func (f *bitFold) Add(args value.Row, weight int64) {
	if f.bits.IsNull() {
		f.bits, weight = args[0], weight-1
	}
	f.bits = value.Int(f.combine(f.bits.Int(), args[0].Int(), weight))
}

func (f *bitFold) Result(*expr.Env) (value.Value, error) { return f.bits, nil }

func (f *bitFold) Size() int { return 24 }
