package freshet

import (
	"time"

	"github.com/freshetdb/freshet/internal/engine"
)

// An UpdateMode says when commits reach the results that depend on them. It is [Tuple], [MicroBatch] or [Adaptive].
//
// In every mode a commit returns once it is visible, and commits become visible whole and in order. So a batch adds
// its wait to each commit in it, and pays only if many write at once.
type UpdateMode interface{ mode() engine.UpdateMode }

// Tuple maintains each commit at once. It is the default.
type Tuple struct{}

// MicroBatch maintains commits together, less the changes that cancel. The zero value of each field is its default.
type MicroBatch struct {
	// Size is the number of changed rows that ends a batch. The default is 1,000.
	Size int
	// Window is the longest that a commit waits for others. The default is 16 ms.
	Window time.Duration
}

// Adaptive is [Tuple] until writers queue up, and then batches for as long as more commits keep coming. The zero value
// of each field is its default.
type Adaptive struct {
	// Latency is the longest that a commit waits for others. The default is 16 ms.
	Latency time.Duration
	// Throughput is the changed rows a second below which none waits. The default is 5,000.
	Throughput int
	// Size is the number of changed rows that ends a batch. The default is 1,000.
	Size int
}

func (Tuple) mode() engine.UpdateMode { return engine.UpdateMode{Kind: engine.Tuple} }

func (m MicroBatch) mode() engine.UpdateMode {
	return engine.UpdateMode{Kind: engine.Batch, Size: m.Size, Window: m.Window}
}

func (m Adaptive) mode() engine.UpdateMode {
	return engine.UpdateMode{Kind: engine.Adaptive, Size: m.Size, Window: m.Latency, Throughput: m.Throughput}
}

// WithUpdateMode sets the mode of the named tables, or with no names, that of all other tables. A name is as it is
// stored, with "schema." before it unless that is public; the table need not exist yet. A transaction has the
// strictest of the modes of the tables that it changes.
func WithUpdateMode(mode UpdateMode, tables ...string) Option {
	if mode == nil {
		return Option{err: errInvalid("WithUpdateMode: the mode is nil")}
	}
	m := mode.mode()
	if m.Size < 0 || m.Window < 0 || m.Throughput < 0 {
		return Option{err: errInvalid("WithUpdateMode: a field of %T%+[1]v is negative", mode)}
	}
	return Option{name: "WithUpdateMode", apply: func(o *engine.Options) {
		if len(tables) == 0 {
			o.Updates.Default = m
		} else if o.Updates.Tables == nil {
			o.Updates.Tables = map[string]engine.UpdateMode{}
		}
		for _, name := range tables {
			o.Updates.Tables[name] = m
		}
	}}
}
