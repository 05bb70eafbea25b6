package feed

import (
	"cmp"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// Options shape a window. The zero value of each is its default.
type Options struct {
	// Initial is how many rows the window starts with, and is topped up to.
	Initial int
	// Batch is how many rows a load adds.
	Batch int
	// Prefetch is how many rows ahead of the window are kept ready, or None.
	Prefetch int
	// Keep is the most rows in the window, or All.
	Keep int
	// FromEnd starts at the last rows, and makes the end the one that the window sticks to.
	FromEnd bool
	// Hold keeps out the rows that arrive beyond the window's ends.
	Hold bool
}

// Special values of Prefetch and Keep.
const (
	None = -1
	All  = -1
)

const (
	defaultInitial = 50
	// mostRows keeps sums of sizes far from overflow.
	mostRows = 10_000_000
)

// WithDefaults fills in the options that are not set, and refuses those that make no sense.
func (o Options) WithDefaults() (Options, error) {
	for _, size := range []struct {
		name     string
		n, least int
	}{{"initial", o.Initial, 0}, {"batch", o.Batch, 0}, {"prefetch", o.Prefetch, None}, {"keep", o.Keep, All}} {
		if size.n < size.least || size.n > mostRows {
			return o, sqlerr.New(sqlerr.InvalidParameterValue, "a feed's %s must be from %d to %d, not %d", size.name, size.least, mostRows, size.n).AsSafe()
		}
	}
	if o.Initial == 0 && o.Keep > 0 {
		o.Initial = min(defaultInitial, o.Keep)
	}
	o.Initial = cmp.Or(o.Initial, defaultInitial)
	o.Batch = cmp.Or(o.Batch, o.Initial)
	o.Prefetch = cmp.Or(o.Prefetch, o.Batch)
	if o.Keep = cmp.Or(o.Keep, o.Initial+3*o.Batch); o.Keep != All && o.Keep < max(o.Initial, o.Batch) {
		return o, sqlerr.New(sqlerr.InvalidParameterValue, "a feed's keep (%d) must be at least its initial (%d) and its batch (%d)",
			o.Keep, o.Initial, o.Batch).AsSafe()
	}
	return o, nil
}
