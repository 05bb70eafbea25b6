package freshet

import (
	"time"

	"github.com/freshetdb/freshet/internal/engine"
)

// WithMaxFills sets how many fills may be under way at a time. Others wait their turn. The default is 4,096.
func WithMaxFills(n int) Option {
	return positive("WithMaxFills", n, func(o *engine.Options) { o.Fills.Concurrent = n })
}

// WithMaxFillRows fails a fill that reads more rows from tables, with SQLSTATE 54000. By default there is no limit.
func WithMaxFillRows(n int64) Option {
	return positive("WithMaxFillRows", n, func(o *engine.Options) { o.Fills.Rows = n })
}

// WithMaxFillWidth fails a fill that has to fill more inner keys, as a join does for each key that it looks up, with
// SQLSTATE 54000. By default there is no limit.
func WithMaxFillWidth(n int64) Option {
	return positive("WithMaxFillWidth", n, func(o *engine.Options) { o.Fills.Width = n })
}

// WithMaxFillDepth fails a fill whose inner fills nest deeper, with SQLSTATE 54000. A query of one table has depth 1,
// and a plain join 2. By default there is no limit.
func WithMaxFillDepth(n int) Option {
	return positive("WithMaxFillDepth", n, func(o *engine.Options) { o.Fills.Depth = n })
}

// WithFillTimeout fails a fill that takes longer, for all who wait for it, with SQLSTATE 57014. By default a fill goes
// on for as long as anyone waits.
func WithFillTimeout(d time.Duration) Option {
	return positive("WithFillTimeout", d, func(o *engine.Options) { o.Fills.Timeout = d })
}

// WithFillBackoff sets for how long, after a key's fill has failed, reads of it get that error at once. The time starts
// at first, doubles with each failure up to most, and is cut by up to half at random. The defaults are 100 ms and 30 s.
func WithFillBackoff(first, most time.Duration) Option {
	if most < first {
		return Option{err: errInvalid("WithFillBackoff: the most, %v, is less than the first, %v", most, first)}
	}
	return positive("WithFillBackoff", first, func(o *engine.Options) { o.Fills.Backoff, o.Fills.MaxBackoff = first, most })
}

// WithReadTimeout sets the default of [ReadOptions.Timeout], which is otherwise 30 seconds. [View.Get] and
// [View.GetMany] are bounded by their context alone.
func WithReadTimeout(d time.Duration) Option {
	return positive("WithReadTimeout", d, func(o *engine.Options) { o.Fills.ReadTimeout = d })
}

// WithSnapshotLimits sets how many snapshots may be open, past which [DB.Snapshot] fails with SQLSTATE 53400, and for
// how long, after which reads fail with 72000. The defaults are 1,024 and five minutes.
func WithSnapshotLimits(open int, lifetime time.Duration) Option {
	if open <= 0 {
		return positive("WithSnapshotLimits", open, nil)
	}
	return positive("WithSnapshotLimits", lifetime, func(o *engine.Options) { o.Fills.MaxSnapshots, o.Fills.SnapshotLifetime = open, lifetime })
}
