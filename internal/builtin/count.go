package builtin

import (
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

func init() {
	newCount := func() expr.Accumulator { return new(rowCount) }
	aggregate("count", value.Int8).takesNulls().invertible(newCount)
	aggregate("count", value.Int8, anyType).invertible(newCount)
}

type rowCount int64

func (c *rowCount) Add(_ value.Row, weight int64)         { *c += rowCount(weight) }
func (c *rowCount) Result(*expr.Env) (value.Value, error) { return value.Int(int64(*c)), nil }
func (c *rowCount) Size() int                             { return 8 }
