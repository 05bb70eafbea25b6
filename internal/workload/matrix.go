package workload

import (
	"context"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"
)

// A Row is one workload of the matrix, and what it showed.
type Row struct {
	Name string `json:"name"`
	// MustShow is empty, and Met nil, for a row that is only reported.
	MustShow string `json:"must_show,omitempty"`
	Measured string `json:"measured"`
	Met      *bool  `json:"met,omitempty"`
	// Runs starts with the workload itself, and goes on with those that it is compared with.
	Runs []*Result `json:"runs"`
}

type rowSpec struct {
	name, mustShow string
	set            func(*Config)
	run            func(context.Context, Config) ([]*Result, error)
	judge          func([]*Result) (measured string, met bool)
}

// The policies row is the one that Plot draws.
const policiesRow = "policies"

var matrix = []rowSpec{
	{"read-heavy", "hit rate over 95%", func(*Config) {}, runOne, hitsOver(0.95)},
	{"write-heavy", "p99 write under 10 ms", func(c *Config) {
		c.Skew, c.Resident, c.Policy, c.Mode, c.BatchWindow = 1.08, 0.5, "lfu", "batch", 2*time.Millisecond
		c.Load = Load{Operations: 100_000, Writes: 0.9, Clients: 64}
	}, runOne, judgeWrites},
	{"mixed", "within 20% of tuple's latency when quiet, and of batch's throughput when busy", func(c *Config) {
		// A batch as big as the number of clients never waits out its window, which is batch mode at its best.
		c.Skew, c.Resident, c.Mode, c.BatchSize = 1.08, 0.25, "adaptive", 64
		c.Load = Load{Operations: 50_000, Writes: 0.5, Clients: 64}
	}, runModes, judgeModes},
	{"skewed", "hit rate over 99%, at least 90% of memory saved", func(c *Config) {
		c.Keys, c.Skew, c.Resident, c.Policy, c.Operations, c.Writes = 1_000_000, 1.4, 0.05, "lfu", 5_000_000, 0.01
	}, runOne, judgeSkewed},
	{"bursty", "the hot set's hit rate and p99 are better than under LRU", func(c *Config) {
		c.Pattern, c.Resident, c.Policy, c.Mode, c.BatchSize, c.BatchWindow = Bursty, 0.2, "generational", "batch", 8, 2*time.Millisecond
		c.Operations, c.Clients = 600_000, 8
	}, runBesideLRU, judgeBursts},
	{"read-heavy-1.08", "", func(c *Config) { c.Skew = 1.08 }, runOne, hitsOver(0)},
	{"skewed-1.08", "", func(c *Config) {
		c.Keys, c.Skew, c.Resident, c.Policy, c.Writes = 1_000_000, 1.08, 0.05, "lfu", 0.01
	}, runOne, hitsOver(0)},
	{policiesRow, "", func(c *Config) {
		c.Skew, c.Load = 1.08, Load{Operations: 300_000, Clients: 1}
	}, runPolicies, describePolicies},
}

// RowNames lists the rows of the matrix.
func RowNames() (names []string) {
	for _, spec := range matrix {
		names = append(names, spec.name)
	}
	return names
}

// Matrix runs the named rows, with their keys and operations multiplied by scale. It tells starting of each.
func Matrix(ctx context.Context, names []string, scale float64, starting func(name string)) (rows []Row, err error) {
	for _, spec := range matrix {
		if !slices.Contains(names, spec.name) {
			continue
		}
		starting(spec.name)
		c, row := Default(), Row{Name: spec.name, MustShow: spec.mustShow}
		spec.set(&c)
		const least = 100
		c.Keys, c.Operations = max(int(scale*float64(c.Keys)), least), max(int(scale*float64(c.Operations)), least)
		if row.Runs, err = spec.run(ctx, c); err != nil {
			return nil, fmt.Errorf("%s: %w", spec.name, err)
		}
		var met bool
		if row.Measured, met = spec.judge(row.Runs); spec.mustShow != "" {
			row.Met = &met
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// PrintMatrix writes rows as a table, and then what each showed.
func PrintMatrix(out io.Writer, rows []Row) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "workload\tkeys\tresident\tpolicy\tmode\thits\tmemory\tsaved\tops/s\tread p99\tfill p99\twrite p99\n")
	for _, row := range rows {
		if r, c := row.Runs[0], row.Runs[0].Config; row.Name != policiesRow {
			fmt.Fprintf(w, "%s\t%d\t%.4g%%\t%s\t%s\t%s\t%s\t%s\t%.0f\t%v\t%v\t%v\n", row.Name, c.Keys, 100*c.Resident, c.Policy, c.Mode,
				percent(r.HitRate), mebibytes(r.Bytes), percent(r.MemorySaved), r.Throughput, p99(r.Reads), p99(r.Fills), p99(r.Writes))
		}
	}
	fmt.Fprintln(w)
	for _, row := range rows {
		switch fmt.Fprintf(w, "%s\t%s\n", row.Name, row.Measured); {
		case row.Met == nil:
		case *row.Met:
			fmt.Fprintf(w, "\tmet: %s\n", row.MustShow)
		default:
			fmt.Fprintf(w, "\tMISSED: %s\n", row.MustShow)
		}
	}
	return w.Flush()
}

func p99(h Latencies) time.Duration { return rounded(h.Quantile(0.99)) }
