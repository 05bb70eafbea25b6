package plan

// DeltaJoin yields the inner join of whole tables, and keeps none of their rows: a changed row is joined to the
// others by looking them up in the tables' own indexes. None of its expressions can fail.
type DeltaJoin struct {
	Output
	// A row has the columns of each source in turn, from its offset on. A fill reads the first source.
	Sources []*Scan
	Offsets []int
	// Paths has, for each source, how to find the rows of the others.
	Paths [][]Lookup
	// Chain yields the same rows by applies, for the executor.
	Chain Node
}

// A Lookup adds the rows of one source to rows that lack them.
type Lookup struct {
	Source int
	// Scan emits what the source does. It has only equalities, whose values are of the joined row so far.
	Scan *Scan
	Cond Expr // of the joined row: the source's own conditions, and the rest of those that it completes
}
