package remote

import (
	"context"
	"encoding/json"
	"time"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/convert"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/source"
)

// requestFor returns the request for loads like l, one for each list of values.
func (s *Source) requestFor(ctx context.Context, l *flow.Load, lists []value.Row) pager {
	if l.Point {
		request := source.Keys{Table: l.Table.Remote.Name, Columns: columnNames(l.Table)}
		for _, key := range lists {
			request.Keys = append(request.Keys, columnsOf(l.Table, l.Table.Primary().Key, func(i int) value.Value { return key[i] }))
		}
		return func(page string) (source.Reply, error) {
			request.Page = page
			return s.driver.LoadKeys(ctx, request)
		}
	}
	request := subsetOf(l)
	if len(lists) > 1 {
		var values []any
		for _, list := range lists {
			values = append(values, given(l.Where[0].Part.Type, list[0]))
		}
		request.Filter[0].Op, request.Filter[0].Value = source.In, values
	}
	return s.subsetPager(ctx, request)
}

func (s *Source) subsetPager(ctx context.Context, request source.Subset) pager {
	return func(page string) (source.Reply, error) {
		request.Page = page
		return s.driver.(source.SubsetLoader).LoadSubset(ctx, request)
	}
}

var ops = map[expr.Op]source.Op{
	expr.Eq: source.Equal, expr.NotDistinct: source.Equal, expr.Ne: source.NotEqual, plan.NotNull: source.IsNotNull,
	expr.Lt: source.Less, expr.Le: source.LessOrEqual, expr.Gt: source.Greater, expr.Ge: source.GreaterOrEqual,
}

func subsetOf(l *flow.Load) source.Subset {
	names := columnNames(l.Table)
	subset := source.Subset{Table: l.Table.Remote.Name, Columns: names}
	for i, c := range l.Where {
		op := ops[c.Op]
		if c.Op == expr.NotDistinct && l.Values[i].IsNull() {
			op = source.IsNull
		}
		subset.Filter = append(subset.Filter, source.Condition{Column: names[c.Part.Column], Op: op, Value: given(c.Part.Type, l.Values[i])})
	}
	for _, part := range l.Order {
		subset.Order = append(subset.Order, source.Sort{Column: names[part.Column], Descending: part.Desc, NullsFirst: part.NullsFirst})
	}
	return subset
}

func columnNames(t *catalog.Table) (names []string) {
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return names
}

// columnsOf returns a row with a value for each part of a key.
func columnsOf(t *catalog.Table, key []value.KeyPart, valueOf func(part int) value.Value) source.Row {
	row := make(source.Row, len(key))
	for i, part := range key {
		row[t.Columns[part.Column].Name] = given(part.Type, valueOf(i))
	}
	return row
}

// given returns a value as source.Row describes it.
func given(t *value.Type, v value.Value) any {
	switch {
	case v.IsNull():
		return nil
	case t.Is(value.JSONB):
		return json.RawMessage(t.Text(v, time.UTC))
	}
	natural, err := convert.Natural(t, v, time.UTC)
	if err != nil || t.Is(value.Date) {
		return t.Text(v, time.UTC)
	}
	return natural
}
