package stats

// Eviction breaks down the evictions. The causes are keys, soft_limit, hard_limit, ttl, upkeep and manual; a policy
// picks the victims of the first three.
type Eviction struct {
	ByPolicy map[string]int64 `json:"by_policy" metric:"policy_evictions_total" label:"policy" help:"Keys that each policy chose to evict."`
	ByCause  map[string]int64 `json:"by_cause" metric:"cause_evictions_total" label:"cause" help:"Keys evicted for each cause."`
	// Bytes include the inner entries that an eviction left unused.
	BytesReclaimed int64            `json:"bytes_reclaimed" metric:"reclaimed_bytes_total" help:"Bytes that evictions freed."`
	BytesByCause   map[string]int64 `json:"bytes_by_cause" metric:"cause_reclaimed_bytes_total" label:"cause" help:"Bytes that evictions freed, for each cause."`
	PolicyFailures int64            `json:"policy_failures" metric:"policy_failures_total" help:"Policies replaced by LRU after a panic or a bad victim."`
}

// WarmRestart is about the checkpoints of hot keys.
type WarmRestart struct {
	Warming      bool  `json:"warming"`
	Refilled     int64 `json:"refilled" metric:"warm_refilled_keys_total" help:"Keys refilled from the checkpoint since the start."`
	Checkpoints  int64 `json:"checkpoints" metric:"warm_checkpoints_total" help:"Checkpoints of hot keys written."`
	Checkpointed int64 `json:"checkpointed" metric:"warm_checkpointed_keys" help:"Keys in the last checkpoint written."`
}
