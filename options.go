package freshet

import (
	"log/slog"
	"time"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// An Option configures [Open], which refuses a bad one by name.
type Option struct {
	apply func(*engine.Options)
	err   error
}

func errInvalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func positive[N ~int | ~int64](name string, n N, apply func(*engine.Options)) Option {
	if n <= 0 {
		return Option{err: errInvalid("%s: %v is not positive", name, n)}
	}
	return Option{apply: apply}
}

// WithMemory sets the budget, in bytes, for resident results and the store's caches. The default is 256 MiB. The
// tables of a ":memory:" database do not count.
func WithMemory(bytes int64) Option {
	return positive("WithMemory", bytes, func(o *engine.Options) { o.Budget = bytes })
}

// WithMaxKeys caps the resident results of each query. By default only the memory budget does.
func WithMaxKeys(n int) Option {
	return positive("WithMaxKeys", n, func(o *engine.Options) { o.MaxKeys = n })
}

// WithoutSync acknowledges commits without waiting for the disk. A crash may lose the last of them; [DB.Close]
// loses none.
func WithoutSync() Option {
	return Option{apply: func(o *engine.Options) { o.NoSync = true }}
}

// WithLockTimeout sets how long a write waits for another transaction before it fails with SQLSTATE 55P03. The
// default is a minute.
func WithLockTimeout(d time.Duration) Option {
	return positive("WithLockTimeout", d, func(o *engine.Options) { o.LockTimeout = d })
}

// WithIdleTimeout sets how long a transaction that has written may sit idle while another waits to write. It is then
// rolled back, and fails with SQLSTATE 25P03. The default is 30 seconds.
func WithIdleTimeout(d time.Duration) Option {
	return positive("WithIdleTimeout", d, func(o *engine.Options) { o.IdleTimeout = d })
}

// A Clock is the time that SQL sees, in now() and in the views that depend on it. Its methods are like time.Now and
// time.After, and must be safe for concurrent use.
type Clock interface {
	Now() time.Time
	After(time.Duration) <-chan time.Time
}

// WithClock replaces the system's clock. Timeouts do not use it.
func WithClock(clock Clock) Option {
	if clock == nil {
		return Option{err: errInvalid("WithClock: the clock is nil")}
	}
	return Option{apply: func(o *engine.Options) { o.Clock = clock }}
}

// WithLogger sets where background work and internal errors are logged. By default they are not.
func WithLogger(logger *slog.Logger) Option {
	if logger == nil {
		return Option{err: errInvalid("WithLogger: the logger is nil")}
	}
	return Option{apply: func(o *engine.Options) { o.Logger = logger }}
}
