package stats

import "time"

// The states of a follower.
const (
	Connecting = "connecting" // upstream cannot be reached or followed; Error says why
	Waiting    = "waiting"    // for upstream's open transactions to end, before a copy can start
	Copying    = "copying"
	Streaming  = "streaming"
)

// Follow is how a replica stands with its upstream. It is zero if the database follows none.
type Follow struct {
	State string `json:"state" metric:"follow_state" label:"state" help:"1 for the state that the follower is in."`
	// Error is the last failure, until it has been got over.
	Error string `json:"error,omitempty"`
	Slot  string `json:"slot"`

	Position uint64 `json:"position" metric:"follow_position" help:"WAL position up to which all commits are visible."`
	Durable  uint64 `json:"durable" metric:"follow_durable_position" help:"WAL position up to which all commits are on disk."`

	LagBytes uint64 `json:"lag_bytes" metric:"follow_lag_bytes" help:"WAL that upstream was seen to have and that is not applied."`
	// Lag goes on growing while upstream cannot be reached.
	Lag time.Duration `json:"lag" metric:"follow_lag_seconds" help:"Time since upstream was first seen to have WAL that is not applied."`

	Transactions int64 `json:"transactions" metric:"follow_transactions_total" help:"Upstream transactions received."`
	Changes      int64 `json:"changes" metric:"follow_changes_total" help:"Changes of rows received."`
	Reconnects   int64 `json:"reconnects" metric:"follow_reconnects_total" help:"Times that following failed and began again."`

	Copies     int64 `json:"copies" metric:"follow_copies_total" help:"Copies of tables begun."`
	CopiedRows int64 `json:"copied_rows" metric:"follow_copied_rows" help:"Rows that the present or last copy has read."`
	CopyRows   int64 `json:"copy_rows" metric:"follow_copy_rows" help:"Rows that upstream estimates for the present or last copy."`

	Tables int64 `json:"tables" metric:"follow_tables" help:"Tables that are mirrored."`
	// LeftOut gives the reason for each of upstream's tables and views that is not mirrored.
	LeftOut map[string]string `json:"left_out,omitempty"`
}
