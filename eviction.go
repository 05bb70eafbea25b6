package freshet

import (
	"cmp"
	"time"

	"github.com/freshetdb/freshet/evict"
	"github.com/freshetdb/freshet/internal/engine"
)

// WithMemory sets a hard limit in bytes. Past it results are evicted at once, a read whose result still does not fit
// is computed and not kept, and a watch is refused with SQLSTATE 53200.
//
// For [Open] it is the budget for resident results and the store's caches, 256 MiB by default. The tables of a
// ":memory:" database do not count. For [NewView] it limits the view's part of that.
func WithMemory(bytes int64) Option {
	return positive("WithMemory", bytes, func(o *engine.Options) { o.Budget = bytes }).
		alsoForViews(func(o *viewOptions) { o.rules.HardBytes = bytes })
}

// WithSoftMemory sets a limit below that of [WithMemory], for the database or a view. Past it results are evicted in
// the background, and nothing is refused.
func WithSoftMemory(bytes int64) Option {
	return positive("WithSoftMemory", bytes, func(o *engine.Options) { o.Eviction.SoftBudget = bytes }).
		alsoForViews(func(o *viewOptions) { o.rules.SoftBytes = bytes })
}

// WithMaxKeys caps the resident results of a view, or for [Open] of each query. Those that are watched or pinned do
// not count. By default only memory caps them.
func WithMaxKeys(n int) Option {
	return positive("WithMaxKeys", n, func(o *engine.Options) { o.MaxKeys = n }).
		alsoForViews(func(o *viewOptions) { o.rules.MaxKeys = n })
}

// WithMaxTotalKeys is like [WithMaxKeys], for all queries together.
func WithMaxTotalKeys(n int) Option {
	return positive("WithMaxTotalKeys", n, func(o *engine.Options) { o.Eviction.TotalKeys = n })
}

// WithTTL evicts a result of the database or a view once it has had no read for so long, by the database's [Clock].
// It may stay up to a quarter longer.
func WithTTL(d time.Duration) Option {
	return positive("WithTTL", d, func(o *engine.Options) { o.Eviction.TTL = d }).
		alsoForViews(func(o *viewOptions) { o.rules.TTL = d })
}

// WithEviction sets the policy that picks the results to evict, of the database or among a view's own. The default
// is [evict.LRU].
func WithEviction(policy evict.Factory) Option {
	if policy.Name == "" || policy.New == nil {
		return Option{err: errInvalid("WithEviction: a policy needs both Name and New")}
	}
	return Option{name: "WithEviction", apply: func(o *engine.Options) { o.Eviction.Policy = policy }}.
		alsoForViews(func(o *viewOptions) { o.rules.Policy = policy })
}

// WithoutUpkeepLimit keeps a result of the database or a view current, however many writes pass between its reads. By
// default it is dropped once that has cost more than computing it again would.
func WithoutUpkeepLimit() Option {
	return Option{name: "WithoutUpkeepLimit", apply: func(o *engine.Options) { o.Eviction.KeepCostly = true }}.
		alsoForViews(func(o *viewOptions) { o.rules.KeepCostly = true })
}

// WithoutWarmRestart keeps no record of the hot keys in the database's directory, so that none is resident after Open.
func WithoutWarmRestart() Option {
	return Option{name: "WithoutWarmRestart", apply: func(o *engine.Options) { o.Eviction.ColdStart = true }}
}

// WithCheckpointInterval sets how often the hot keys are recorded, besides at [DB.Close]. The default is a minute.
func WithCheckpointInterval(d time.Duration) Option {
	return positive("WithCheckpointInterval", d, func(o *engine.Options) { o.Eviction.CheckpointInterval = d })
}

func checkMemory(o engine.Options) error {
	return engine.CheckSoftLimit("WithSoftMemory", o.Eviction.SoftBudget, "WithMemory", cmp.Or(o.Budget, engine.DefaultBudget))
}

// setRules leaves alone the rules that an earlier view gave the same query, unless this one has its own.
func (db *DB) setRules(sql string, rules engine.Rules) error {
	if !rules.IsSet() {
		return nil
	}
	if err := engine.CheckSoftLimit("WithSoftMemory", rules.SoftBytes, "WithMemory", rules.HardBytes); err != nil {
		return err
	}
	return db.engine.SetRules(engine.ViewRules{SQL: sql, Rules: rules}, false)
}
