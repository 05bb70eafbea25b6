package flow

import "iter"

// Census yields the entries that have results, a step's worth at a time. Between batches the caller may use the graph
// in other ways, and entries that come or go meanwhile may be missed.
func (g *Graph) Census() iter.Seq[[]*Entry] {
	return func(yield func([]*Entry) bool) {
		var views []*View
		for _, w := range g.views {
			if v := w.Value(); v != nil && v.results > 0 {
				views = append(views, v)
			}
		}
		var batch []*Entry
		visited := 0
		for _, v := range views {
			for e := range v.entries.all() {
				if e.result.Load() != nil {
					batch = append(batch, e)
				}
				if visited++; visited%g.options.Chunk == 0 {
					if !yield(batch) {
						return
					}
					batch = batch[:0]
				}
			}
		}
		yield(batch)
	}
}

// Keys counts a view's entries that have one.
func (v *View) Keys() int64 { return v.results }
