package freshet

import (
	"time"

	"github.com/freshetdb/freshet/internal/engine"
)

// A PlanCache configures the cache that spares a statement its parsing and planning when its shape comes again. A
// shape is the text without regard to case, spacing, comments, and the literals that are just keys or values to store.
// The zero value of each field is its default.
//
// Cost and OnEvict are called on the goroutine of whoever is using the database, perhaps within a transaction. They
// must be safe for concurrent use, and must not write to the database.
type PlanCache struct {
	// Size is the most shapes to keep. The default is 1,024.
	Size int
	// MaxCost bounds the sum of their costs. The default is 16 MiB.
	MaxCost int64
	// TTL is how long a plan is kept after it is made. By default there is no limit.
	TTL time.Duration
	// LFU evicts the plan that is used least often, with aging, and not the one that was used longest ago.
	LFU bool
	// Cost weighs a shape. The default estimates its bytes. One that costs more than MaxCost is never kept.
	Cost func(shape string) int64
	// OnEvict hears of each plan that leaves, and why: "capacity", "ttl", "schema" or "manual".
	OnEvict func(plan CachedPlan, reason string)
}

// A CachedPlan is one shape in the plan cache. A shape has a plan for each time zone, search path and list of declared
// parameter types that it is used with.
type CachedPlan struct {
	Shape      string
	Hits, Cost int64
	Created    time.Time
}

// WithPlanCache configures the plan cache.
func WithPlanCache(c PlanCache) Option {
	for name, n := range map[string]int64{"Size": int64(c.Size), "MaxCost": c.MaxCost, "TTL": int64(c.TTL)} {
		if n < 0 {
			return Option{err: errInvalid("WithPlanCache: %s is negative", name)}
		}
	}
	options := engine.PlanCacheOptions{Size: c.Size, MaxCost: c.MaxCost, TTL: c.TTL, LFU: c.LFU, Cost: c.Cost}
	if c.OnEvict != nil {
		options.OnEvict = func(p engine.CachedPlan, reason string) { c.OnEvict(CachedPlan(p), reason) }
	}
	return Option{name: "WithPlanCache", apply: func(o *engine.Options) { o.PlanCache = options }}
}

// Plans lists the plan cache, with the most hits first.
func (db *DB) Plans() (plans []CachedPlan) {
	for _, p := range db.engine.Plans() {
		plans = append(plans, CachedPlan(p))
	}
	return plans
}

// EvictPlan drops the cached plans of a statement's shape, and returns how many there were. Resident results stay, and
// so do the plans that views and prepared statements hold.
func (db *DB) EvictPlan(sql string) int { return db.engine.EvictPlan(sql) }

// ClearPlans is [DB.EvictPlan] for all shapes.
func (db *DB) ClearPlans() int { return db.engine.ClearPlans() }
