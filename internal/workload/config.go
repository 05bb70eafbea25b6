// Package workload measures partial state under generated reads and writes, through the public API.
package workload

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/freshetdb/freshet"
)

// The access patterns.
const (
	Uniform  = "uniform"
	Zipf     = "zipf"
	Temporal = "temporal" // the newest keys are the most popular, and what is newest moves on
	Bursty   = "bursty"   // a hot set of half the resident keys, and now and then a scan of more keys than fit
)

// A Config is one table with a row for each key, one view of it, and the load on them.
type Config struct {
	Keys      int     `json:"keys"`
	ValueSize int     `json:"value_size"`
	Pattern   string  `json:"pattern"`
	Skew      float64 `json:"skew"`
	Resident  float64 `json:"resident"` // as a share of Keys
	Policy    string  `json:"policy"`

	Mode        string        `json:"mode"`
	BatchSize   int           `json:"batch_size"`
	BatchWindow time.Duration `json:"batch_window_ns"`

	Load
	Seed uint64 `json:"seed"`
}

// A Load is clients that each send their next operation once the last is answered.
type Load struct {
	Operations int           `json:"operations"`
	Writes     float64       `json:"writes"` // as a share of Operations
	Clients    int           `json:"clients"`
	Pause      time.Duration `json:"pause_ns"` // before each operation
}

// Default returns the configuration of a run that sets nothing.
func Default() Config {
	return Config{
		Keys: 100_000, ValueSize: 100, Pattern: Zipf, Skew: 1.3, Resident: 0.1, Policy: "lru",
		Mode: "tuple", BatchSize: 1000, BatchWindow: 16 * time.Millisecond,
		Load: Load{Operations: 1_000_000, Writes: 0.05, Clients: 2}, Seed: 1,
	}
}

func (c Config) residentKeys() int { return max(int(math.Round(c.Resident*float64(c.Keys))), 1) }

func (c Config) updateMode() freshet.UpdateMode {
	switch c.Mode {
	case "batch":
		return freshet.MicroBatch{Size: c.BatchSize, Window: c.BatchWindow}
	case "adaptive":
		return freshet.Adaptive{Size: c.BatchSize, Latency: c.BatchWindow}
	}
	return freshet.Tuple{}
}

// check refuses a table that would take more memory than a machine is likely to have.
func (c Config) check() error {
	const bytesPerRow, most = 100, 16 << 30
	if size := float64(c.Keys) * (float64(c.ValueSize) + bytesPerRow); size > most {
		return fmt.Errorf("--keys and --value-size make a table of %.0f GiB, and the most is %d", size/(1<<30), most>>30)
	} else if c.Clients > 100_000 {
		return errors.New("--clients: the most is 100000")
	}
	return nil
}

// String describes the workload in a line.
func (c Config) String() string {
	pattern, mode := c.Pattern, c.Mode
	if pattern == Zipf {
		pattern = fmt.Sprint("zipf ", c.Skew)
	}
	if mode != "tuple" {
		mode = fmt.Sprintf("%s (%d changes or %v)", mode, c.BatchSize, c.BatchWindow)
	}
	return fmt.Sprintf("%d keys of %d bytes, %s, %.4g%% resident, %s, %s, %.4g%% writes, %d clients",
		c.Keys, c.ValueSize, pattern, 100*c.Resident, c.Policy, mode, 100*c.Writes, c.Clients)
}
