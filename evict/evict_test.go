package evict_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/evict"
)

// A cache plays the engine's part for a policy, with integers for keys.
type cache struct {
	policy   evict.Policy
	capacity int
	ids      []evict.ID // by key, from 1
	keys     []int      // by ID
	reads    []uint8
	free     []evict.ID
	cost     func(key int) int64
	asked    int
}

func newCache(f evict.Factory, keys, capacity int) *cache {
	c := &cache{capacity: capacity, ids: make([]evict.ID, keys), cost: func(int) int64 { return 100 }}
	c.policy = f.New(c)
	return c
}

func (c *cache) TakeReads(id evict.ID) int {
	n := c.reads[id]
	c.reads[id] = 0
	c.asked++
	return int(n)
}

func (c *cache) Hash(id evict.ID) uint64 { return rand.NewPCG(uint64(c.keys[id]), 7).Uint64() }
func (c *cache) Bytes(evict.ID) int64    { return 1000 }
func (c *cache) Cost(id evict.ID) int64  { return c.cost(c.keys[id]) }

func (c *cache) read(key int) (hit bool) {
	if id := c.ids[key] - 1; id >= 0 {
		c.reads[id] = min(c.reads[id]+1, evict.MostReads)
		return true
	}
	if len(c.free) == 0 {
		c.free, c.keys, c.reads = append(c.free, evict.ID(len(c.keys))), append(c.keys, 0), append(c.reads, 0)
	}
	id := c.free[len(c.free)-1]
	c.free, c.ids[key], c.keys[id], c.reads[id] = c.free[:len(c.free)-1], id+1, key, 0
	if c.policy.Add(id); len(c.keys)-len(c.free) > c.capacity {
		c.remove(c.policy.Victim())
	}
	return false
}

func (c *cache) remove(id evict.ID) {
	if c.ids[c.keys[id]] != id+1 {
		panic("the victim is not resident")
	}
	c.policy.Remove(id)
	c.ids[c.keys[id]], c.free = 0, append(c.free, id)
}

func (c *cache) hitRate(reads int, next func() int) float64 {
	hits := 0
	for range reads {
		if c.read(next()) {
			hits++
		}
	}
	return 100 * float64(hits) / float64(reads)
}

func zipf(skew float64, keys int) func() int {
	z := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), skew, 1, uint64(keys-1))
	return func() int { return int(z.Uint64()) }
}

func eachPolicy(t *testing.T, test func(*testing.T, evict.Factory)) {
	for _, name := range evict.Names() {
		f, err := evict.Named(name)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) { test(t, f) })
	}
}

func TestLRUIsNearExactLRU(t *testing.T) {
	c, next := newCache(evict.LRU, 100_000, 10_000), zipf(1.3, 100_000)
	c.hitRate(500_000, next)
	if rate := c.hitRate(500_000, next); rate < 95.8 {
		t.Errorf("hit rate %.2f%%, and exact LRU has 96.0%%", rate)
	}
}

// The thousand hottest keys have 95% of the reads and never leave, so the trace has few of theirs, and counts the
// rest as hits. It checks that those that it has are.
func TestLFUNearsTheIdealOnASkewedMillion(t *testing.T) {
	const keys, skew, head = 1_000_000, 1.4, 1000
	var all, tail float64
	for rank := 1; rank <= keys; rank++ {
		p := math.Pow(float64(rank), -skew)
		if all += p; rank > head {
			tail += p
		}
	}
	rate := func(f evict.Factory) float64 {
		c, z := newCache(f, keys, keys/20), rand.NewZipf(rand.New(rand.NewPCG(1, 2)), skew, head+1, keys-head-1)
		var misses float64
		const warmUp, measured = 450_000, 250_000 // some 10 and 5 million reads
		for i := range warmUp + measured {
			if !c.read(i%head) && i >= warmUp {
				t.Fatalf("%s lost hot key %d", f.Name, i%head)
			}
			if !c.read(head+int(z.Uint64())) && i >= warmUp {
				misses++
			}
		}
		return 100 - 100*misses/measured*tail/all
	}
	lfu, lru := rate(evict.LFU), rate(evict.LRU)
	if t.Logf("lfu %.3f%%, lru %.3f%%", lfu, lru); lfu <= 99.05 || lfu <= lru {
		t.Error("want LFU over 99.05% and over LRU; the ideal is 99.26%")
	}
}

func TestGenerationalKeepsAHotSetThroughScans(t *testing.T) {
	const keys, capacity, hot, scan = 100_000, 20_000, 10_000, 30_000
	afterScans := func(f evict.Factory) float64 {
		c, r, cold := newCache(f, keys, capacity), rand.New(rand.NewPCG(1, 2)), 0
		worst := 100.0
		c.hitRate(10*hot, func() int { return r.IntN(hot) })
		for range 6 {
			c.hitRate(2*scan, func() int { cold++; return hot + cold%(keys-hot) })
			worst = min(worst, c.hitRate(hot, func() int { return r.IntN(hot) }))
		}
		return worst
	}
	if generational, lru := afterScans(evict.Generational), afterScans(evict.LRU); generational < 99 || lru > 50 {
		t.Errorf("after a scan the hot set hits %.1f%% under generational and %.1f%% under LRU", generational, lru)
	}
}

func TestCostKeepsWhatIsDearToRefill(t *testing.T) {
	work := func(f evict.Factory) (total int64) {
		c, r := newCache(f, 10_000, 2000), rand.New(rand.NewPCG(1, 2))
		c.cost = func(key int) int64 { return []int64{10_000, 50}[min(key%10, 1)] }
		for range 200_000 {
			if key := r.IntN(10_000); !c.read(key) {
				total += c.cost(key)
			}
		}
		return total
	}
	if cost, lru := work(evict.Cost), work(evict.LRU); 5*cost > lru {
		t.Errorf("fills took %d under cost and %d under LRU", cost, lru)
	}
}

func TestPoliciesFollowAHotSetThatMoves(t *testing.T) {
	eachPolicy(t, func(t *testing.T, f evict.Factory) {
		const capacity, hot = 1000, 800
		c, r := newCache(f, 10*hot, capacity), rand.New(rand.NewPCG(1, 2))
		for phase := range 5 {
			next := func() int { return phase*hot + r.IntN(hot) }
			c.hitRate(40*capacity, next)
			if rate := c.hitRate(5*capacity, next); rate < 98 {
				t.Errorf("hot set %d hits %.1f%%", phase, rate)
			}
		}
	})
}

func TestLFUForgetsOldFame(t *testing.T) {
	const capacity = 200
	c, once := newCache(evict.LFU, 100*capacity, capacity), capacity
	for i := range 20 * capacity {
		c.read(i % capacity)
	}
	c.hitRate(60*capacity, func() int { once++; return once })
	for key := range capacity {
		if c.ids[key] != 0 {
			t.Fatalf("key %d is resident long after its last read", key)
		}
	}
}

func TestPoliciesUnderRandomUse(t *testing.T) {
	eachPolicy(t, func(t *testing.T, f evict.Factory) {
		for _, capacity := range []int{1, 2, 7, 300} {
			c, r := newCache(f, 4*capacity, capacity), rand.New(rand.NewPCG(3, 4))
			const reads = 20_000
			for range reads {
				key := r.IntN(len(c.ids))
				if c.read(key); c.ids[key] == 0 {
					t.Fatalf("with room for %d, a key was evicted by its own fill", capacity)
				}
				if id := c.ids[r.IntN(len(c.ids))] - 1; id >= 0 && r.IntN(4) == 0 {
					c.remove(id)
				}
			}
			if bytes := c.policy.Bytes(); c.asked > 16*reads || bytes < int64(8*capacity) || bytes > int64(64*capacity+1024) {
				t.Errorf("with room for %d it asked about %d entries in %d reads, and holds %d bytes", capacity, c.asked, reads, bytes)
			}
		}
	})
}

func TestAnUnknownNameListsThePolicies(t *testing.T) {
	if _, err := evict.Named("fifo"); err == nil || !strings.Contains(err.Error(), "lru, lfu, random, generational, cost") {
		t.Errorf("got %v", err)
	}
}
