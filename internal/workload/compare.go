package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/evict"
)

func runOne(ctx context.Context, c Config) ([]*Result, error) {
	r, err := Run(ctx, c)
	return []*Result{r}, err
}

func hitsOver(least float64) func([]*Result) (string, bool) {
	return func(runs []*Result) (string, bool) {
		return "hit rate " + percent(runs[0].HitRate) + runs[0].ideal(), runs[0].HitRate > least
	}
}

func judgeWrites(runs []*Result) (string, bool) {
	r := runs[0]
	return fmt.Sprintf("p99 write %v, with a window of %v", p99(r.Writes), r.Config.BatchWindow),
		r.Writes.Count > 0 && r.Writes.Quantile(0.99) < 10*time.Millisecond
}

func judgeSkewed(runs []*Result) (string, bool) {
	hits, met := hitsOver(0.99)(runs)
	return hits + ", " + percent(runs[0].MemorySaved) + " of memory saved", met && runs[0].MemorySaved >= 0.9
}

func runBesideLRU(ctx context.Context, c Config) ([]*Result, error) {
	own, err := Run(ctx, c)
	if err != nil {
		return nil, err
	}
	c.Policy = "lru"
	lru, err := Run(ctx, c)
	return []*Result{own, lru}, err
}

func judgeBursts(runs []*Result) (string, bool) {
	own, lru := runs[0], runs[1]
	return fmt.Sprintf("the hot set hits %s with a p99 of %v; under LRU, %s and %v",
			percent(own.HotHitRate), p99(own.HotReads), percent(lru.HotHitRate), p99(lru.HotReads)),
		own.HotHitRate > lru.HotHitRate && p99(own.HotReads) < p99(lru.HotReads)
}

// runModes returns adaptive, batch and tuple when busy, and then adaptive and tuple when quiet. They take turns, so that
// what else the machine does falls on all alike, and each is given by its median round.
func runModes(ctx context.Context, c Config) ([]*Result, error) {
	var benches []*bench
	defer func() {
		for _, b := range benches {
			_ = b.db.Close()
		}
	}()
	for _, c.Mode = range []string{"adaptive", "batch", "tuple"} {
		b, err := open(ctx, c)
		if err != nil {
			return nil, err
		}
		benches = append(benches, b)
	}
	const rounds = 7
	quiet := Load{Operations: max(c.Operations/200, 20), Writes: c.Writes, Clients: 1, Pause: time.Millisecond}
	turns := []struct {
		bench  *bench
		load   Load
		rounds []*Result
	}{{benches[0], c.Load, nil}, {benches[1], c.Load, nil}, {benches[2], c.Load, nil}, {benches[0], quiet, nil}, {benches[2], quiet, nil}}
	for i := range rounds * len(turns) {
		t := &turns[i%len(turns)]
		r, err := t.bench.measure(ctx, t.load)
		if err != nil {
			return nil, err
		}
		t.rounds = append(t.rounds, r)
	}
	var medians []*Result
	for _, t := range turns {
		slices.SortFunc(t.rounds, func(a, b *Result) int {
			if t.load == quiet {
				return cmp.Compare(a.Writes.Quantile(0.5), b.Writes.Quantile(0.5))
			}
			return cmp.Compare(a.Throughput, b.Throughput)
		})
		medians = append(medians, t.rounds[rounds/2])
	}
	return medians, benches[0].weighFull(ctx, medians[0])
}

func judgeModes(runs []*Result) (string, bool) {
	busy, batch, tuple := runs[0].Throughput, runs[1].Throughput, runs[2].Throughput
	quiet, quietTuple := runs[3].Writes.Quantile(0.5), runs[4].Writes.Quantile(0.5)
	return fmt.Sprintf("quiet, a write takes %v to tuple's %v; busy, %.0f operations a second to batch's %.0f and tuple's %.0f",
		rounded(quiet), rounded(quietTuple), busy, batch, tuple), ratio(quiet, quietTuple) <= 1.2 && busy >= 0.8*batch
}

// runPolicies measures each policy in turn, at growing sizes.
func runPolicies(ctx context.Context, c Config) (runs []*Result, err error) {
	for _, c.Policy = range evict.Names() {
		for _, c.Resident = range []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.5} {
			b, err := open(ctx, c)
			if err != nil {
				return nil, err
			}
			r, err := b.measure(ctx, c.Load)
			if err = cmp.Or(err, b.db.Close()); err != nil {
				return nil, err
			}
			runs = append(runs, r)
		}
	}
	return runs, nil
}

func describePolicies(runs []*Result) (string, bool) {
	var rates []string
	var ideal string
	for _, r := range runs {
		if r.Config.Resident == 0.1 {
			rates, ideal = append(rates, r.Config.Policy+" "+percent(r.HitRate)), r.ideal()
		}
	}
	return "hit rates at 10% resident: " + strings.Join(rates, ", ") + ideal, true
}
