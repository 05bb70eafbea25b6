package optimize

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/rel"
)

// seekCursor starts an ordered access at the cursor of a keyset in its filter, so that a page deep in a feed costs what
// the first one does.
func (b *builder) seekCursor(s *rel.Scan, a *access) {
	for _, cond := range a.filter {
		if cond.Op != expr.Call || cond.Func.Keyset == nil {
			continue
		}
		if seek := b.seekFor(s, a, cond); seek != nil && (a.seek == nil || len(seek.Parts) > len(a.seek.Parts)) {
			a.seek = seek
		}
	}
	if a.seek == nil || a.indexedRange {
		return
	}
	// A scan has one range. One on a column that the index lacks gives way.
	for _, c := range []*comparison{a.first, a.last} {
		if c != nil {
			a.filter = append(slices.Clip(a.filter), expr.Predicate(c.op, c.own, c.fixed))
		}
	}
	a.first, a.last = nil, nil
}

// seekFor returns nil unless the index's next column leads the keyset's order, but for columns that have one value.
func (b *builder) seekFor(s *rel.Scan, a *access, test *expr.Expr) *plan.Seek {
	keyset, rest := test.Func.Keyset, a.index.Key[a.prefix:]
	seek, matched := &plan.Seek{}, 0
	for i, by := range keyset.Order {
		column := columnOf(s, test.Args[i+1])
		if column < 0 || matched == len(rest) {
			break
		}
		if j := slices.IndexFunc(a.equal, func(c comparison) bool { return columnOf(s, c.own) == column }); j >= 0 {
			seek.Parts = append(seek.Parts, plan.SeekPart{KeyPart: by, Fixed: b.compile(a.gated(s, a.equal[j].fixed), nil)})
			continue
		}
		part := rest[matched]
		if matched == 0 {
			seek.Flipped = part.Desc != by.Desc
		}
		if seek.Flipped {
			part = part.Reversed()
		}
		if part.Column != column || part.Desc != by.Desc || part.NullsFirst != by.NullsFirst && !s.Table.Columns[column].NotNull {
			break
		}
		seek.Parts, matched = append(seek.Parts, plan.SeekPart{KeyPart: by}), matched+1
	}
	if matched == 0 {
		return nil
	}
	seek.Cursor, seek.Upto = b.compile(test.Args[0], nil), (keyset.Op != expr.Ge) != seek.Flipped
	return seek
}
