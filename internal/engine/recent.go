package engine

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
