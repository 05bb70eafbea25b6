// Package source is what a program implements to keep a table's rows elsewhere. The database loads the rows that its
// queries need, keeps them under its memory budget, and applies the changes that the source pushes.
//
// A table is declared with CREATE FOREIGN TABLE ... SERVER name, and freshet.WithSource attaches a [Source] under
// that name. docs/sources.md says what is promised of the results.
package source

import (
	"context"
	"errors"
)

// A Row has values by column name. A column that it lacks is NULL, and names that the table lacks are ignored.
//
// A source may give any Go value that a statement takes as a parameter, or a json.RawMessage, which stands for the
// value that it encodes. It is given nil, bool, int64, float64, time.Time for a timestamp, []byte for a bytea,
// json.RawMessage for a jsonb, and otherwise PostgreSQL's text form.
type Row = map[string]any

// A Source loads rows by primary key. It may also be a [SubsetLoader] and a [Watcher]. Its methods are called from
// many goroutines, and should return once their context ends.
//
// A reply must show every change that the source pushed before the call began, unless it has a Position.
type Source interface {
	// LoadKeys returns the rows that exist, in any order.
	LoadKeys(ctx context.Context, keys Keys) (Reply, error)
}

// A SubsetLoader is a source that serves queries other than by primary key.
type SubsetLoader interface {
	// LoadSubset returns every row that the subset describes. It may add rows that fail the filter, and exceed the
	// limit. It must honor Order, After and Offset.
	LoadSubset(ctx context.Context, subset Subset) (Reply, error)
}

// Keys asks for rows by primary key.
type Keys struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
	// Keys each have the columns of the primary key.
	Keys []Row `json:"keys"`
	// Page is the NextPage of the reply before, if this request goes on from one.
	Page string `json:"page,omitempty"`
}

// A Subset asks for the rows that meet all conditions of a filter.
type Subset struct {
	Table   string      `json:"table"`
	Columns []string    `json:"columns"`
	Filter  []Condition `json:"filter,omitempty"`

	// Order and Limit come together, or not at all. No two rows tie in the order, and text sorts by its bytes.
	Order []Sort `json:"order,omitempty"`
	Limit int    `json:"limit,omitempty"`
	// After is a cursor: only rows that sort after it are wanted. It has the columns of Order.
	After Row `json:"after,omitempty"`
	// Offset is how many rows to skip. It stands in for After under [ByOffset].
	Offset int `json:"offset,omitempty"`

	// Page is the NextPage of the reply before, if this request goes on from one.
	Page string `json:"page,omitempty"`
}

// A Condition compares a column with a value, as SQL does: NULL meets none but IsNull.
type Condition struct {
	Column string `json:"column"`
	Op     Op     `json:"op"`
	// Value is a []any for In, and nil for IsNull and IsNotNull.
	Value any `json:"value,omitempty"`
}

// An Op is a comparison.
type Op string

// The comparisons.
const (
	Equal          Op = "eq"
	NotEqual       Op = "ne"
	Less           Op = "lt"
	LessOrEqual    Op = "le"
	Greater        Op = "gt"
	GreaterOrEqual Op = "ge"
	In             Op = "in"
	IsNull         Op = "is_null"
	IsNotNull      Op = "is_not_null"
)

// A Sort is one column of an order.
type Sort struct {
	Column     string `json:"column"`
	Descending bool   `json:"descending"`
	NullsFirst bool   `json:"nulls_first"`
}

// A Reply answers a load.
type Reply struct {
	Rows []Row
	// NextPage, if set, means that the reply was cut short. The request is made again with this as its Page.
	NextPage string
	// Position, unless 0, says that the rows are as the transaction with that position left them. See [Tx].
	Position uint64
}

// ErrRefused marks an error, by errors.Is, as the request's fault: it is not tried again at once, and does not count
// against the circuit breaker.
var ErrRefused = errors.New("the request is refused")
