package workload

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/freshetdb/freshet/stats"
)

// Latencies are a histogram of times.
type Latencies = stats.Histogram[time.Duration]

// A Result is what was measured after warm-up.
type Result struct {
	Config Config `json:"config"`

	// Bytes are those of the resident entries at the end, and FullBytes what they would be for all keys.
	Bytes       int64   `json:"bytes"`
	FullBytes   int64   `json:"full_bytes,omitempty"`
	MemorySaved float64 `json:"memory_saved,omitempty"`

	Seconds    float64 `json:"seconds"`
	Throughput float64 `json:"operations_per_second"`

	// These rates are for each read.
	HitRate      float64 `json:"hit_rate"`
	IdealHitRate float64 `json:"ideal_hit_rate,omitempty"`
	UpqueryRate  float64 `json:"upquery_rate"`
	EvictionRate float64 `json:"eviction_rate"`

	Reads  Latencies `json:"read_latency"`
	Fills  Latencies `json:"fill_latency"`
	Writes Latencies `json:"write_latency"`

	// Of the bursty pattern's hot set.
	HotHitRate float64   `json:"hot_hit_rate,omitempty"`
	HotReads   Latencies `json:"hot_read_latency,omitzero"`

	CommitsPerBatch float64 `json:"commits_per_batch,omitempty"`
}

func ratio[N ~int64](a, b N) float64 { return float64(a) / float64(max(b, 1)) }

func newResult(t *tally, before, after stats.Stats, took time.Duration) *Result {
	r := &Result{
		Bytes: after.Bytes, Seconds: took.Seconds(), Reads: t.reads.Histogram(), Writes: t.writes.Histogram(),
		HotReads: t.hotReads.Histogram(), Fills: since(before.Fills.Latency, after.Fills.Latency),
	}
	r.Throughput = float64(r.Reads.Count+r.Writes.Count) / max(r.Seconds, 1e-9)
	r.HitRate = ratio(after.Hits-before.Hits, r.Reads.Count)
	r.UpqueryRate = ratio(after.Fills.Total-before.Fills.Total, r.Reads.Count)
	r.EvictionRate = ratio(after.Evictions-before.Evictions, r.Reads.Count)
	r.HotHitRate = ratio(t.hotHits.Load(), r.HotReads.Count)
	batches := since(before.Updates.Commits, after.Updates.Commits)
	r.CommitsPerBatch = ratio(batches.Sum, batches.Count)
	return r
}

// since returns what was recorded between two readings of a histogram.
func since[T ~int64](before, after stats.Histogram[T]) stats.Histogram[T] {
	h := stats.Histogram[T]{Count: after.Count - before.Count, Sum: after.Sum - before.Sum}
	for _, b := range after.Buckets {
		if i := slices.IndexFunc(before.Buckets, func(old stats.Bucket[T]) bool { return old.Top == b.Top }); i >= 0 {
			b.Count -= before.Buckets[i].Count
		}
		if b.Count > 0 {
			h.Buckets = append(h.Buckets, b)
		}
	}
	return h
}

// Print writes the result as a table.
func (r *Result) Print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%v\n\n", r.Config)
	fmt.Fprintf(w, "memory\t%s of %s for all keys, %s saved\n", mebibytes(r.Bytes), mebibytes(r.FullBytes), percent(r.MemorySaved))
	fmt.Fprintf(w, "throughput\t%.0f operations a second\n", r.Throughput)
	fmt.Fprintf(w, "hits\t%s of reads%s\n", percent(r.HitRate), r.ideal())
	if r.HotReads.Count > 0 {
		fmt.Fprintf(w, "hot hits\t%s of the hot set's reads\n", percent(r.HotHitRate))
	}
	fmt.Fprintf(w, "upqueries\t%s of reads\nevictions\t%s of reads\n", percent(r.UpqueryRate), percent(r.EvictionRate))
	if r.CommitsPerBatch > 0 {
		fmt.Fprintf(w, "batches\t%.1f commits each\n", r.CommitsPerBatch)
	}
	fmt.Fprint(w, "\nlatency\tcount\tmean\tp50\tp90\tp99\tp99.9\tmax\n")
	for i, h := range []Latencies{r.Reads, r.HotReads, r.Fills, r.Writes} {
		if h.Count > 0 {
			fmt.Fprintf(w, "%s\t%d\t%s", []string{"read", "hot read", "fill", "write"}[i], h.Count, rounded(h.Mean()))
			for _, q := range []float64{0.5, 0.9, 0.99, 0.999, 1} {
				fmt.Fprint(w, "\t", rounded(h.Quantile(q)))
			}
			fmt.Fprintln(w)
		}
	}
	return w.Flush()
}

func (r *Result) ideal() string {
	if r.IdealHitRate == 0 {
		return ""
	}
	return " (ideal " + percent(r.IdealHitRate) + ")"
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }
func mebibytes(n int64) string     { return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20)) }

// rounded keeps three digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
