// Package plancache keeps what was made from statements, by their shapes, and finds it again by shape or by text.
package plancache

import (
	"cmp"
	"container/heap"
	"slices"
	"sync"
	"time"

	"github.com/freshetdb/freshet/stats"
)

// Defaults of the options.
const (
	DefaultSize    = 1024
	DefaultMaxCost = 16 << 20
)

// The reasons for which a plan leaves.
const (
	Capacity = "capacity"
	Expired  = "ttl"
	Schema   = "schema"
	Manual   = "manual"
)

// Options configure a cache. The zero value of each is its default. Cost and OnEvict are called with no lock held.
type Options struct {
	Size    int
	MaxCost int64
	TTL     time.Duration
	LFU     bool
	Cost    func(shape string) int64
	OnEvict func(p Plan, reason string)
}

// A Plan describes an item of the cache.
type Plan struct {
	Shape   string    `json:"shape"`
	Hits    int64     `json:"hits"`
	Cost    int64     `json:"cost"`
	Created time.Time `json:"created"`
}

// A Key is a text or a shape, and all else that its meaning depends on.
type Key struct{ SQL, Setting string }

// An Item is what is kept for one shape.
type Item[V any] struct {
	Value V
	plan  Plan
	key   Key
	texts []string // that find it without being scanned, oldest first

	// The item with the least rank goes first. A hit only raises rank, and the heap catches up when it is asked.
	rank, queuedAs int64
	index          int // in the queue, or -1 once it has left
}

type text[V any] struct {
	value V
	item  *Item[V]
}

// A Cache is safe for concurrent use.
type Cache[V any] struct {
	options Options
	now     func() time.Time

	mu      sync.Mutex
	byText  map[Key]text[V]
	byShape map[Key]*Item[V]
	queue   queue[V]
	clock   int64 // counts uses; under LFU, the rank of the last victim, so that old counts fade
	counts  stats.PlanCache
	left    []departure // whom OnEvict has yet to hear of
	sweepAt time.Time
}

type departure struct {
	plan   Plan
	reason string
}

// New returns an empty cache.
func New[V any](options Options, now func() time.Time) *Cache[V] {
	options.Size, options.MaxCost = cmp.Or(options.Size, DefaultSize), cmp.Or(options.MaxCost, DefaultMaxCost)
	if options.Cost == nil {
		options.Cost = estimatedBytes
	}
	c := &Cache[V]{options: options, now: now, byText: map[Key]text[V]{}, byShape: map[Key]*Item[V]{}}
	c.counts.Evictions = map[string]int64{Capacity: 0, Expired: 0, Schema: 0, Manual: 0}
	return c
}

// estimatedBytes is about what a parse tree and its plans take.
func estimatedBytes(shape string) int64 { return 6<<10 + 50*int64(len(shape)) }

func (c *Cache[V]) unlock() {
	left := c.left
	c.left = nil
	c.mu.Unlock()
	for _, d := range left {
		c.options.OnEvict(d.plan, d.reason)
	}
}

// ByText returns what was remembered for a text. A failure is not yet a miss.
func (c *Cache[V]) ByText(key Key) (_ V, ok bool) {
	c.mu.Lock()
	t, ok := c.byText[key]
	ok = ok && c.hit(t.item)
	c.unlock()
	return t.value, ok
}

// ByShape returns the item for a shape, or nil.
func (c *Cache[V]) ByShape(key Key) *Item[V] {
	c.mu.Lock()
	defer c.unlock()
	if item := c.byShape[key]; item != nil && c.hit(item) {
		return item
	}
	c.counts.Misses++
	return nil
}

func (c *Cache[V]) hit(item *Item[V]) bool {
	if c.options.TTL > 0 && c.now().Sub(item.plan.Created) >= c.options.TTL {
		c.remove(item, Expired)
		return false
	}
	c.counts.Hits++
	item.plan.Hits++
	c.rank(item)
	return true
}

func (c *Cache[V]) rank(item *Item[V]) {
	if c.options.LFU {
		item.rank = c.clock + item.plan.Hits + 1
	} else {
		c.clock++
		item.rank = c.clock
	}
}

// Add returns the item for a shape, which is a new one unless another caller was quicker. One that costs more than the
// whole cache may is not kept.
func (c *Cache[V]) Add(key Key, v V) *Item[V] {
	item := &Item[V]{Value: v, key: key, index: -1}
	item.plan = Plan{Shape: key.SQL, Cost: max(c.options.Cost(key.SQL), 0), Created: c.now()}
	if item.plan.Cost > c.options.MaxCost {
		return item
	}
	c.mu.Lock()
	defer c.unlock()
	if !item.plan.Created.Before(c.sweepAt) {
		c.expire()
	}
	if other := c.byShape[key]; other != nil {
		return other
	}
	for len(c.queue) >= c.options.Size || item.plan.Cost > c.options.MaxCost-c.counts.Cost {
		victim := c.queue.least()
		c.clock = max(c.clock, victim.rank)
		c.remove(victim, Capacity)
	}
	c.rank(item)
	item.queuedAs, c.byShape[key] = item.rank, item
	heap.Push(&c.queue, item)
	c.counts.Cost += item.plan.Cost
	return item
}

// Remember lets ByText find v for as long as an item stays. Each keeps just a few texts, and none much longer than its
// shape, so that a stream of new literals takes nothing from other shapes.
func (c *Cache[V]) Remember(item *Item[V], sql string, v V) {
	const mostTexts, mostExtraBytes = 8, 1024
	key := Key{sql, item.key.Setting}
	c.mu.Lock()
	defer c.unlock()
	if _, known := c.byText[key]; known || item.index < 0 || len(sql) > 2*len(item.key.SQL)+mostExtraBytes {
		return
	}
	if len(item.texts) == mostTexts {
		delete(c.byText, Key{item.texts[0], key.Setting})
		item.texts = slices.Delete(item.texts, 0, 1)
	}
	item.texts, c.byText[key] = append(item.texts, sql), text[V]{v, item}
}

func (c *Cache[V]) remove(item *Item[V], reason string) {
	heap.Remove(&c.queue, item.index)
	delete(c.byShape, item.key)
	for _, sql := range item.texts {
		delete(c.byText, Key{sql, item.key.Setting})
	}
	c.counts.Cost -= item.plan.Cost
	if c.counts.Evictions[reason]++; c.options.OnEvict != nil {
		c.left = append(c.left, departure{item.plan, reason})
	}
}
