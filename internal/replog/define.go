package replog

import (
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/bind"
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/value"
)

// Define returns the enum as a catalog has it. It keeps upstream's OIDs, so that clients see the same from both.
func (e *Enum) Define() *catalog.Enum {
	labels := make([]value.Label, len(e.Labels))
	for i, l := range e.Labels {
		labels[i] = value.Label{Name: l.Name, Order: l.Order}
	}
	return catalog.NewEnum(catalog.ID(e.OID), catalog.ID(e.ArrayOID), e.Name, labels)
}

// Type returns the type in which the column's values are packed.
func (c *Column) Type() *value.Type {
	switch {
	case c.Origin.AsText:
		return value.Text
	case c.Enum == nil:
		return value.ByOID(c.Origin.Type).WithModifier(c.Origin.Modifier)
	case c.Origin.Type == c.Enum.ArrayOID:
		return value.ArrayOf(c.Enum.Define().Type)
	}
	return c.Enum.Define().Type
}

// DefineColumns returns the table as a catalog has it, but for its ID and indexes.
func (t *Table) DefineColumns() *catalog.Table {
	defined := &catalog.Table{Name: t.Name, UpstreamOID: t.OID}
	for _, c := range t.Columns {
		column := catalog.Column{Name: c.Name, Type: c.Type(), NotNull: c.NotNull, Origin: c.Origin}
		if c.Computed {
			column.Generated = c.Generated
		}
		defined.Columns = append(defined.Columns, column)
	}
	return defined
}

// Generators returns, for each column of a mirrored table, the function that computes it, or nil. It is nil if there
// are none.
func Generators(t *catalog.Table) ([]expr.Compiled, error) {
	if !slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return c.Generated != "" }) {
		return nil, nil
	}
	target, err := bind.Target(bind.Env{Catalog: catalog.New()}, t)
	if err != nil {
		return nil, err
	}
	generators := make([]expr.Compiled, len(t.Columns))
	for i, e := range target.Generated {
		if e != nil {
			generators[i] = expr.Compile(e)
		}
	}
	return generators, nil
}

// Quote returns an identifier as SQL.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteName returns a qualified name as SQL.
func QuoteName(name catalog.Name) string { return Quote(name.Schema) + "." + Quote(name.Object) }
