package engine

import (
	"sync"

	"github.com/freshetdb/freshet/internal/bind"
	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/value"
)

// A recent map keeps what was used lately: when its newer half is full, the older one goes.
type recent[K comparable, V any] struct {
	newer, older map[K]V
	weight       int
}

func (r *recent[K, V]) get(key K, weight, capacity int) (V, bool) {
	v, ok := r.newer[key]
	if !ok {
		if v, ok = r.older[key]; ok {
			r.put(key, v, weight, capacity)
		}
	}
	return v, ok
}

func (r *recent[K, V]) put(key K, v V, weight, capacity int) {
	if r.weight += weight; r.newer == nil || r.weight > capacity {
		r.older, r.newer, r.weight = r.newer, map[K]V{}, weight
	}
	r.newer[key] = v
}

// The cache is weighed in bytes of SQL, of which a parse tree and its plans take some fifty times as many.
const (
	cacheCapacity   = 128 << 10
	longestCached   = 16 << 10
	statementWeight = 128
)

// statementCache spares a text that comes again its parsing and planning.
type statementCache struct {
	mu     sync.Mutex
	byText recent[statementKey, []*statement]
	shapes recent[*flow.View, struct{}] // of the queries that were run once, and not prepared
}

type statementKey struct{ sql, paramTypes, context string }

func typesKey(paramTypes []*value.Type) string {
	var types []byte
	for _, t := range paramTypes {
		if types = append(types, ','); t != nil {
			types = value.AppendIntKey(types, int64(t.OID))
		}
	}
	return string(types)
}

func (c *statementCache) parse(sql string, paramTypes []*value.Type, context *planContext) ([]*statement, error) {
	key, weight := statementKey{sql, typesKey(paramTypes), context.key}, len(sql)+statementWeight
	c.mu.Lock()
	statements, ok := c.byText.get(key, weight, cacheCapacity)
	c.mu.Unlock()
	if ok {
		return statements, nil
	}
	parsed, err := bind.Parse(sql)
	if err != nil {
		return nil, err
	}
	for _, p := range parsed {
		statements = append(statements, newStatement(p, paramTypes))
	}
	if len(sql) <= longestCached {
		c.mu.Lock()
		c.byText.put(key, statements, weight, cacheCapacity)
		c.mu.Unlock()
	}
	return statements, nil
}

// repeats reports whether a query's shape has been seen lately, and notes that it has now.
func (c *statementCache) repeats(v *flow.View) bool {
	const capacity = 256
	c.mu.Lock()
	defer c.mu.Unlock()
	_, seen := c.shapes.get(v, 1, capacity)
	if !seen {
		c.shapes.put(v, struct{}{}, 1, capacity)
	}
	return seen
}
