package stats

import "time"

// Fills are those of the keys that clients read. The inner entries that a fill needs are part of its cost.
type Fills struct {
	Total     int64 `json:"total" metric:"fills_total" help:"Fills started."`
	InFlight  int64 `json:"in_flight" metric:"fills_in_flight" help:"Fills that have not ended, queued ones too."`
	Queued    int64 `json:"queued" metric:"fills_queued_total" help:"Fills that had to wait for their turn."`
	Failed    int64 `json:"failed" metric:"fills_failed_total" help:"Fills that ended in an error."`
	Cancelled int64 `json:"cancelled" metric:"fills_cancelled_total" help:"Fills given up, as when no reader was left."`
	// Those that are capped or time out have also failed.
	Capped   int64 `json:"capped" metric:"fills_capped_total" help:"Fills that passed the limit on depth, width or rows."`
	TimedOut int64 `json:"timed_out" metric:"fills_timed_out_total" help:"Fills that passed the limit on time."`
	Backoffs int64 `json:"backoffs" metric:"fill_backoffs_total" help:"Fills refused because their key had failed shortly before."`

	// The histograms are of the fills that completed.
	Latency Histogram[time.Duration] `json:"latency" metric:"fill_duration_seconds" help:"Time from a fill's start to its result."`
	Depth   Histogram[int64]         `json:"depth" metric:"fill_depth" help:"Longest chain of entries that a fill made, its own included."`
	Width   Histogram[int64]         `json:"width" metric:"fill_width" help:"Inner entries that a fill made."`
	Cost    Histogram[int64]         `json:"cost" metric:"fill_cost" help:"Work of a fill, in rows read or their equal in seeks and joins."`

	Snapshots int64 `json:"snapshots" metric:"snapshots" help:"Snapshots that clients have open."`
}
