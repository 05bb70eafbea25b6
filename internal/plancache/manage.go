package plancache

import (
	"cmp"
	"maps"
	"slices"

	"github.com/freshetdb/freshet/stats"
)

// Evict removes the plans that match, and returns how many they were.
func (c *Cache[V]) Evict(reason string, match func(Plan) bool) int {
	c.mu.Lock()
	defer c.unlock()
	return c.removeAll(reason, match)
}

func (c *Cache[V]) removeAll(reason string, match func(Plan) bool) (removed int) {
	for _, item := range c.byShape {
		if match(item.plan) {
			c.remove(item, reason)
			removed++
		}
	}
	return removed
}

func (c *Cache[V]) expire() {
	if ttl := c.options.TTL; ttl > 0 {
		now := c.now()
		c.sweepAt = now.Add(ttl / 16)
		c.removeAll(Expired, func(p Plan) bool { return now.Sub(p.Created) >= ttl })
	}
}

// Plans lists what is cached, with the most hits first.
func (c *Cache[V]) Plans() []Plan {
	c.mu.Lock()
	c.expire()
	plans := make([]Plan, len(c.queue))
	for i, item := range c.queue {
		plans[i] = item.plan
	}
	c.unlock()
	slices.SortFunc(plans, func(a, b Plan) int { return cmp.Or(cmp.Compare(b.Hits, a.Hits), cmp.Compare(a.Shape, b.Shape)) })
	return plans
}

// Stats returns the present counts.
func (c *Cache[V]) Stats() stats.PlanCache {
	c.mu.Lock()
	defer c.unlock()
	c.expire()
	s := c.counts
	s.Plans, s.Evictions = int64(len(c.queue)), maps.Clone(s.Evictions)
	s.HitRate = float64(s.Hits) / float64(max(s.Hits+s.Misses, 1))
	return s
}
