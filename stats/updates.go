package stats

import "time"

// Updates is about the commits that were maintained in batches. Those of tuple mode count only if they ended one.
type Updates struct {
	Changes   int64 `json:"changes" metric:"batch_changes_total" help:"Changes of rows in batches."`
	Cancelled int64 `json:"cancelled" metric:"batch_cancelled_total" help:"Changes that consolidation removed."`

	// These count one value for each batch.
	Commits Histogram[int64]         `json:"commits" metric:"batch_commits" help:"Commits in a batch."`
	Delay   Histogram[time.Duration] `json:"delay" metric:"batch_delay_seconds" help:"Time for which a batch was open."`
}
