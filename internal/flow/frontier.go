package flow

import "strings"

// A frontier is how far a source has been read, in its own order. Rows before it are covered: they have been
// emitted, and their changes are passed on. Changes beyond it are ignored, since those rows will be read as they
// then are. A fill is a frontier that advances to the end; a bounded limit moves it both ways.
type frontier struct {
	next     string // the position of the first row that is not covered, or a prefix of it
	complete bool   // every position is covered

	// What a limit asks of its source's next pull.
	wanted, spare int64  // to emit so many more rows, and then to read so many
	retreat       string // to take back the rows from this position on
}

func (f *frontier) covers(position string) bool { return f.complete || position < f.next }

// coversAll reports whether every position that starts with prefix is covered.
func (f *frontier) coversAll(prefix string) bool {
	return f.complete || prefix < f.next && !strings.HasPrefix(f.next, prefix)
}

// advancing reports whether more rows were asked for.
func (f *frontier) advancing() bool { return !f.complete && f.wanted+f.spare > 0 }

// took counts a row that was read, and whether it was emitted.
func (f *frontier) took(emitted int64) {
	if f.wanted > 0 {
		f.wanted = max(f.wanted-emitted, 0)
	} else {
		f.spare--
	}
}

// settled ends an advance, and reports whether it gave all that was needed. Spare rows are not worth a wait.
func (f *frontier) settled() bool {
	if f.complete || f.wanted == 0 {
		f.wanted, f.spare = 0, 0
	}
	return f.wanted == 0
}

// A bounded operator is in the chain beneath a bounded limit.
type bounded interface{ source() *frontier }

func sourceOf(op operator) *frontier { return op.(bounded).source() }
