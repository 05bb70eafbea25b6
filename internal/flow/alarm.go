package flow

import (
	"container/heap"

	"github.com/freshetdb/freshet/internal/value"
)

// An alarm wakes a threshold when the clock reaches its oldest row.
type alarm struct {
	hold  *hold
	part  value.KeyPart // descending, so the oldest row has the greatest key
	key   string        // empty if there are no rows
	at    value.Value
	index int
}

// alarms is a heap with the first to ring on top.
type alarms []*alarm

func (h alarms) Len() int           { return len(h) }
func (h alarms) Less(i, j int) bool { return h[i].key > h[j].key }

func (h alarms) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *alarms) Push(a any) {
	a.(*alarm).index = len(*h)
	*h = append(*h, a.(*alarm))
}

func (h *alarms) Pop() any {
	last := len(*h) - 1
	a := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return a
}

func (h *alarms) remove(a *alarm) { heap.Remove(h, a.index) }

// ringAlarms wakes the thresholds that a clock's delta concerns: those with a row that it has reached, or all of
// them if it did anything but move forward.
func (g *Graph) ringAlarms(e *Entry, d delta) {
	h := e.selective.alarms
	if len(h) == 0 {
		return
	}
	var before, after string
	for _, c := range d {
		if c.fault == "" && c.weight > 0 && !c.row[0].IsNull() {
			after = string(h[0].part.Append(nil, c.row[0]))
		} else if c.fault == "" && !c.row[0].IsNull() {
			before = string(h[0].part.Append(nil, c.row[0]))
		}
	}
	if after > before {
		after = ""
	}
	var ring func(i int)
	ring = func(i int) {
		if i < len(h) && h[i].key >= after {
			g.send(h[i].hold, nil)
			ring(2*i + 1)
			ring(2*i + 2)
		}
	}
	ring(0)
}
