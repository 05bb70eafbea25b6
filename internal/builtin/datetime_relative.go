package builtin

import (
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

var daysFromToday = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1}

// relativeLiteral reads 'now', or 'today', 'tomorrow' or 'yesterday' with an optional time of day, as an expression
// over now(), so that a live query follows the clock. It returns nil for any other literal.
func (r *Resolver) relativeLiteral(text string, to *value.Type) *expr.Expr {
	isDay := to.Is(value.Date) || to.Is(value.Timestamp) || to.Is(value.Timestamptz)
	if !isDay && !to.Is(value.Time) {
		return nil
	}
	word, clock, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), " ")
	days, namesDay := daysFromToday[word]
	if relative := word == "now" && clock == "" || namesDay && isDay; !relative {
		return nil
	}
	e, err := r.Function("now", nil)
	if err == nil && namesDay {
		e, err = r.relativeDay(e, days, clock, to)
	}
	if err == nil {
		e, err = r.Cast(e, to, Explicit)
	}
	if err != nil {
		return nil // and the type's parser refuses it
	}
	return e
}

func (r *Resolver) relativeDay(now *expr.Expr, days int64, clock string, to *value.Type) (*expr.Expr, error) {
	e, err := r.Cast(now, value.Date, Explicit)
	if err == nil && days != 0 {
		e, err = r.Operator("+", e, expr.NewConst(value.Int4, value.Int(days)))
	}
	if err != nil || clock == "" {
		return e, err
	}
	// The parser of times would ignore a zone or a date.
	if strings.Trim(strings.TrimSuffix(strings.TrimSuffix(clock, "am"), "pm"), "0123456789:. ") != "" {
		return nil, sqlerr.Unsupported("a time zone after a relative date")
	}
	timeOfDay, err := value.Time.ParseText(clock, time.UTC)
	if err != nil || to.Is(value.Date) {
		return e, err
	}
	return r.Operator("+", e, expr.NewConst(value.Time, timeOfDay))
}
