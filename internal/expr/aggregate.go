package expr

// A SortKey is one item of an ORDER BY.
type SortKey struct {
	Expr             *Expr
	Desc, NullsFirst bool
}

// An AggregateCall is an aggregate with its arguments.
type AggregateCall struct {
	Func     *Aggregate
	Args     []*Expr
	Distinct bool
	Filter   *Expr // or nil
	Order    []SortKey
}

// Map returns the call with f applied to each of its expressions.
func (c AggregateCall) Map(f func(*Expr) *Expr) AggregateCall {
	c.Args = MapAll(c.Args, f)
	c.Order = MapOrder(c.Order, f)
	if c.Filter != nil {
		c.Filter = f(c.Filter)
	}
	return c
}

// A WindowCall is a window function with its arguments and frame. Its partition and order belong to the
// plan node, which several calls share.
type WindowCall struct {
	// Name is row_number, rank, dense_rank, percent_rank, cume_dist, ntile, lag, lead, first_value,
	// last_value or nth_value; or "" for an aggregate. Offsets and counts among Args are integers, and lag
	// and lead always have three.
	Name      string
	Args      []*Expr
	Aggregate AggregateCall
	Frame     Frame
}

// A Frame is the rows around the current one that a window function sees.
type Frame struct {
	Unit       FrameUnit
	Start, End FrameBound
	Exclude    FrameExclusion
}

// A FrameUnit is what the offsets of a frame count.
type FrameUnit uint8

// The units.
const (
	FrameRange FrameUnit = iota
	FrameRows
	FrameGroups
)

// A FrameExclusion is the EXCLUDE clause of a frame.
type FrameExclusion uint8

// The exclusions.
const (
	ExcludeNothing FrameExclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// A FrameBound is one end of a frame.
type FrameBound struct {
	Kind BoundKind
	// Offset is set for Preceding and Following. It refers to no column of the window's input.
	Offset *Expr
	// Edge is set with Offset in a RANGE frame: the current row's sort key moved by the offset, in the
	// direction of the bound. The sort key, converted by Key, is compared with it.
	Edge, Key *Expr
}

// A BoundKind is the form of one end of a frame.
type BoundKind uint8

// The forms, in the order of the rows that they name.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Map returns the call with f applied to each of its expressions.
func (c WindowCall) Map(f func(*Expr) *Expr) WindowCall {
	c.Args, c.Aggregate = MapAll(c.Args, f), c.Aggregate.Map(f)
	for _, b := range []*FrameBound{&c.Frame.Start, &c.Frame.End} {
		for _, e := range []**Expr{&b.Offset, &b.Edge, &b.Key} {
			if *e != nil {
				*e = f(*e)
			}
		}
	}
	return c
}

// MapAll returns f of each expression.
func MapAll(exprs []*Expr, f func(*Expr) *Expr) []*Expr {
	mapped := make([]*Expr, len(exprs))
	for i, e := range exprs {
		mapped[i] = f(e)
	}
	return mapped
}

// MapOrder returns an order with f applied to each of its expressions.
func MapOrder(order []SortKey, f func(*Expr) *Expr) []SortKey {
	mapped := make([]SortKey, len(order))
	for i, key := range order {
		key.Expr = f(key.Expr)
		mapped[i] = key
	}
	return mapped
}
