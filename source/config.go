package source

import "time"

// Config says how a source is used. The zero value of each field is its default.
type Config struct {
	// Timeout bounds one attempt at a load. The default is 5 seconds.
	Timeout time.Duration
	// Concurrency is how many loads may be in flight. The default is 8.
	Concurrency int
	// BatchSize is the most keys in one load, 100 by default. BatchWindow is how long a key waits for others; by default
	// it does not, and batches are the keys of one step and those that queue up behind Concurrency.
	BatchSize   int
	BatchWindow time.Duration
	// MaxRows is the most rows that one key or subset may load. The default is 100,000.
	MaxRows int

	// Attempts is how often a load is tried before its readers get the error. The default is 3.
	Attempts int
	// Backoff is the wait after a first failure. It doubles with each further one up to MaxBackoff, and up to half of it
	// is left out at random. The defaults are 100 milliseconds and 10 seconds.
	Backoff, MaxBackoff time.Duration
	// BreakerFailures is how many attempts must fail in a row to open the circuit breaker, which then fails loads at once
	// for BreakerCooldown. The defaults are 5, and 5 seconds.
	BreakerFailures int
	BreakerCooldown time.Duration

	Paging         Paging
	Reconstruction Reconstruction
	// RefreshEvery, if set, loads all resident rows again at that interval, for a source that does not push.
	RefreshEvery time.Duration
}

// Paging is how a sorted subset is widened.
type Paging string

// The ways to page.
const (
	ByCursor Paging = "cursor" // with Subset.After; the default
	ByOffset Paging = "offset" // with Subset.Offset
)

// Reconstruction is what becomes of results whose rows are invalidated, by a change or by a gap in the stream.
type Reconstruction string

// The ways to reconstruct.
const (
	// Upquery loads just what was invalidated, and passes the difference through the state that results share. They stay
	// readable, and are stale meanwhile. It is the default.
	Upquery Reconstruction = "upquery"
	// Reload drops each result that may depend on the rows. It is filled anew, whole, and its readers wait for that.
	Reload Reconstruction = "reload"
	// Lazy loads nothing until the program asks. Results stay readable, and are stale until then.
	Lazy Reconstruction = "lazy"
)
