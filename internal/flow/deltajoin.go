package flow

import (
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

type deltaJoinNode struct {
	*plan.DeltaJoin
	sources []*scanNode
	paths   [][]*lookup
}

type lookup struct {
	plan.Lookup
	lacking
	offset int
}

func newDeltaJoinNode(j *plan.DeltaJoin, zone *time.Location) *deltaJoinNode {
	n := &deltaJoinNode{DeltaJoin: j, paths: make([][]*lookup, len(j.Paths))}
	for i, s := range j.Sources {
		n.sources = append(n.sources, newScanNode(s, zone))
		n.sources[i].steered = true
		for _, l := range j.Paths[i] {
			scan := *l.Scan
			if l.Source == 0 {
				// To tell whether the fill has covered a row, its position must be read too.
				scan.Reads = slices.Clone(scan.Reads)
				for _, part := range n.sources[0].position {
					scan.Reads = append(scan.Reads, part.Column)
				}
				scan.Reader = table.NewReader(scan.Table, scan.Index, scan.Reads)
			}
			l.Scan = &scan
			n.paths[i] = append(n.paths[i], &lookup{l, lacking{wantedKey: scan.WantedKey()}, j.Offsets[l.Source]})
		}
	}
	return n
}

// deltaJoin keeps no rows. With the tables in a fixed order, and only the covered rows of the first,
//
//	Δout = Σ over i of  T₁(new) ⋈ … ⋈ Tᵢ₋₁(new) ⋈ ΔTᵢ ⋈ Tᵢ₊₁(old) ⋈ … ⋈ Tₙ(old)
//
// so rows that change together are joined once. The store has only the new state; the old is that less the delta.
type deltaJoin struct {
	*deltaJoinNode
	leaves  []*leaf
	started bool
}

func (n *deltaJoinNode) open(p *pass) operator {
	j := counted(p, &deltaJoin{deltaJoinNode: n})
	for _, s := range n.sources {
		j.leaves = append(j.leaves, s.open(p).(*leaf))
	}
	return j
}

func (j *deltaJoin) close(g *Graph) {
	for _, l := range j.leaves {
		l.close(g)
	}
}

func (j *deltaJoin) pull(p *pass) (out delta, ready bool) {
	changes := make([]delta, len(j.leaves))
	for i, l := range j.leaves {
		changes[i], _ = l.pull(p)
		changes[i] = p.consolidate(changes[i])
		l.complete = l.complete || i > 0 // the others are never filled, only looked up
	}
	if !j.started {
		j.start(p)
	}
	for i, d := range changes {
		out = append(out, j.follow(p, i, d, changes)...)
	}
	// A fill takes few rows at a time, since each may join many. Without its indexes it takes many, to scan less often.
	driver := j.leaves[0]
	for ; !driver.complete && p.mayFill(); driver.wanted = 0 {
		if driver.wanted = firstRead; slices.ContainsFunc(j.paths[0], func(l *lookup) bool { return l.indexIn(p) == nil }) {
			driver.wanted = plan.Unlimited
		}
		rows, _ := driver.pull(p)
		out = append(out, j.follow(p, 0, rows, nil)...)
	}
	if !driver.complete {
		p.postpone()
	}
	return out, driver.complete
}

func (j *deltaJoin) start(p *pass) {
	j.started = true
	for _, l := range slices.Concat(j.paths...) {
		if p.mustExist(l.Scan); l.indexIn(p) == nil {
			l.request(p, l.Scan)
		}
	}
}

// follow joins rows of one source to all the others. Changes has the deltas that the store already holds.
func (j *deltaJoin) follow(p *pass, source int, d delta, changes []delta) delta {
	rows := p.arena.changes.take(len(d))
	for i, c := range d {
		rows[i] = change{row: p.newRow(len(j.Names)), weight: c.weight}
		copy(rows[i].row[j.Offsets[source]:], c.row)
	}
	for _, l := range j.paths[source] {
		if len(rows) == 0 {
			break
		}
		m := matcher{pass: p, lookup: l, row: p.newRow(len(l.Scan.Table.Columns))}
		if l.Source == 0 {
			m.driver = j.leaves[0]
		}
		m.file(rows)
		if m.readStore(); changes != nil && l.Source > source {
			m.takeBack(changes[l.Source])
		}
		rows = m.out
	}
	return rows
}

// indexIn returns the index to look rows up in, or nil if the whole table must be read.
func (l *lookup) indexIn(p *pass) *catalog.Index {
	if index := l.servingIndex(p.data.Catalog, l.Scan); index != nil || l.Scan.Prefix == 0 {
		return index
	}
	return l.Scan.Index
}

// A matcher does one lookup for a set of joined rows.
type matcher struct {
	*pass
	*lookup
	driver *leaf // if it is the table that is looked up
	byKey  map[string]*waiting
	keys   []*waiting
	row    value.Row // of the table
	out    delta
}

// waiting is the joined rows that have one key.
type waiting struct {
	key    string
	prefix int
	rows   delta
}

func (m *matcher) file(rows delta) {
	m.byKey, m.out = make(map[string]*waiting, len(rows)), m.arena.changes.take(len(rows))[:0]
	all := make([]waiting, len(rows))
	for i, c := range rows {
		key, ok, _ := plan.AppendValues(m.key[:0], &m.env, m.Scan.Equal[:m.Scan.Prefix], c.row)
		prefix := len(key)
		if ok {
			key, ok, _ = plan.AppendValues(key, &m.env, m.Scan.Equal[m.Scan.Prefix:], c.row)
		}
		if m.key = key; !ok {
			continue
		}
		if w := m.byKey[string(key)]; w != nil {
			w.rows = m.add(w.rows, c)
			continue
		}
		all[i] = waiting{string(key), prefix, rows[i : i+1 : i+1]}
		m.byKey[all[i].key], m.keys = &all[i], append(m.keys, &all[i])
	}
}

func (m *matcher) readStore() {
	index, reader := m.indexIn(m.pass), m.Scan.Reader
	if index == nil {
		m.request(m.pass, m.Scan)
		m.scan(reader, table.Span(m.Scan.Index.ID), nil)
		return
	}
	for _, w := range m.keys {
		prefix := w.key[:w.prefix]
		if index != m.Scan.Index {
			prefix, reader = w.key, m.reader
		}
		if m.budget -= seekWork; m.Scan.Point() {
			m.key = append(table.AppendPrefix(m.key[:0], index.ID), prefix...)
			found, err := reader.Get(m.data.Store, value.Borrow(m.key), m.row)
			if mustRead(err); found {
				m.found(w)
			}
			continue
		}
		_, span := m.Scan.Span(index.ID, prefix, plan.Target{})
		m.scan(reader, span, w)
	}
}

func (m *matcher) scan(reader *table.Reader, span store.Span, only *waiting) {
	mustRead(reader.Scan(m.data.Store, span, false, m.row, nil, func() bool {
		m.found(only)
		return true
	}))
}

// found joins a stored row. A lookup of one key may pass rows of others, if its index has only part of the key.
func (m *matcher) found(only *waiting) {
	m.fills.rowsRead++
	if m.budget--; m.driver != nil && !m.driver.coversRow(m.Graph, m.row) {
		return
	}
	m.scratch = plan.AppendRowKey(m.scratch[:0], &m.env, m.Scan.Equal, m.row)
	if only == nil {
		m.join(m.byKey[string(m.scratch)], 1)
	} else if only.key == string(m.scratch) {
		m.join(only, 1)
	}
}

func (m *matcher) takeBack(d delta) {
	for _, c := range d {
		for i, column := range m.Scan.Emit {
			m.row[column] = c.row[i]
		}
		m.scratch = plan.AppendRowKey(m.scratch[:0], &m.env, m.Scan.Equal, m.row)
		m.join(m.byKey[string(m.scratch)], -c.weight)
	}
}

func (m *matcher) join(w *waiting, weight int64) {
	if w == nil {
		return
	}
	for _, c := range w.rows {
		joined := m.newRow(len(c.row))
		copy(joined, c.row)
		for i, column := range m.Scan.Emit {
			joined[m.offset+i] = m.row[column]
		}
		if ok, _ := m.env.Holds(m.Cond.Eval, joined); ok {
			m.out = mergeLast(m.add(m.out, change{row: joined, weight: times(c.weight, weight)}))
		}
	}
}
