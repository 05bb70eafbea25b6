package stats

// PlanCache is about the statements whose parsing and planning are kept. A run of a prepared statement is no lookup.
type PlanCache struct {
	Hits    int64   `json:"hits" metric:"plan_cache_hits_total" help:"Texts whose shape was in the plan cache."`
	Misses  int64   `json:"misses" metric:"plan_cache_misses_total" help:"Texts whose shape had to be parsed."`
	HitRate float64 `json:"hit_rate"`
	// Unshared counts the texts that were bound on their own after all, for an error or a literal that does not fit
	// their shape's plan.
	Unshared int64 `json:"unshared" metric:"plan_cache_unshared_total" help:"Texts that could not use their shape's plan."`
	Plans    int64 `json:"plans" metric:"plan_cache_plans" help:"Shapes in the plan cache."`
	Cost     int64 `json:"cost" metric:"plan_cache_cost" help:"The cost of the cached plans, by default in bytes."`
	// Evictions are by reason: capacity, ttl, schema or manual.
	Evictions map[string]int64 `json:"evictions" label:"reason" metric:"plan_cache_evictions_total" help:"Plans evicted."`
}
