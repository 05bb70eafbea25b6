package exec

import (
	"cmp"
	"strings"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/table"
	"github.com/freshetdb/freshet/internal/value"
)

// A scanState follows a scan that is run once for each outer row. When its lookups have cost as much as
// reading the whole table would, it reads the table into a hash table. So a join is an index join or a hash
// join by what it meets, and never much worse than the better of the two.
type scanState struct {
	spent  int64
	hashed map[string][]value.Packed
	tooBig bool
}

// seekCost is a lookup's cost in rows read.
const seekCost = 10

func (r *run) scan(env *expr.Env, n *plan.Scan, enough *bool, emit emitter) error {
	target, ok, err := n.Target(env)
	if !ok {
		return err
	}
	both := make(value.Row, len(n.Table.Columns)+len(n.Emit))
	c := cursor{run: r, env: env, n: n, target: target, enough: enough, emit: emit}
	c.row, c.out = both[:len(n.Table.Columns)], both[len(n.Table.Columns):]
	state, err := r.stateOf(env, n)
	switch {
	case err != nil:
		return err
	case state != nil && state.hashed != nil:
		return c.readHashed(state.hashed[target.Key])
	}
	err = c.readStore()
	if state != nil {
		state.spent += seekCost + c.read
	}
	return err
}

// stateOf returns nil for a scan that runs once.
func (r *run) stateOf(env *expr.Env, n *plan.Scan) (*scanState, error) {
	if env == &r.Env || len(n.Equal) == 0 {
		return nil, nil
	}
	state := r.scans[n]
	if state == nil {
		if r.scans == nil {
			r.scans = map[*plan.Scan]*scanState{}
		}
		state = new(scanState)
		r.scans[n] = state
	}
	if state.hashed == nil && !state.tooBig && state.spent > max(r.Rows(n.Table.ID), 4*seekCost) {
		return state, r.hash(env, n, state)
	}
	return state, nil
}

// hash keeps the index's order within each key, since a bounded limit relies on it.
func (r *run) hash(env *expr.Env, n *plan.Scan, state *scanState) (failed error) {
	const rowOverhead = 64
	hashed, bytes := map[string][]value.Packed{}, 0
	row := make(value.Row, len(n.Table.Columns))
	var key, packed []byte
	err := n.Reader.Scan(r.Store, table.Span(n.Index.ID), n.Reverse, row, nil, func() bool {
		key, packed = plan.AppendRowKey(key[:0], env, n.Equal, row), packed[:0]
		for _, c := range n.Reads {
			packed = row[c].AppendPacked(packed)
		}
		hashed[string(key)] = append(hashed[string(key)], value.Packed(packed))
		bytes += len(key) + len(packed) + rowOverhead
		state.tooBig, failed = r.held+bytes > r.Memory/2, r.tick()
		return !state.tooBig && failed == nil
	})
	if err != nil || failed != nil || state.tooBig {
		return cmp.Or(err, failed)
	}
	state.hashed = hashed
	return r.charge(bytes)
}

// A cursor is one run of a scan.
type cursor struct {
	*run
	env      *expr.Env
	n        *plan.Scan
	target   plan.Target
	enough   *bool
	emit     emitter
	row, out value.Row
	scratch  []byte
	peers    []byte // the sorted key parts of the last row
	read     int64
	failed   error
}

func (c *cursor) readStore() error {
	base, span := c.n.Span(c.n.Index.ID, c.target.Key[:c.target.Prefix], c.target)
	matching := func() bool {
		c.read++
		if c.failed = c.tick(); c.failed != nil || !c.n.Matches(c.env, c.target, c.row, &c.scratch) {
			return c.failed == nil
		}
		return c.visit()
	}
	if c.n.Point() {
		found, err := c.n.Reader.Get(c.Store, base, c.row)
		if found && err == nil {
			matching()
		}
		return cmp.Or(err, c.failed)
	}
	return cmp.Or(c.n.Reader.Scan(c.Store, span, c.n.Reverse, c.row, c.enter(len(base)), matching), c.failed)
}

// enter ends a bounded scan at the first key beyond the peers of the last row that its limit needed.
func (c *cursor) enter(base int) func(key string) bool {
	if !c.n.Bounded {
		return nil
	}
	return func(key string) bool { return !*c.enough || strings.HasPrefix(key[base:], value.Borrow(c.peers)) }
}

func (c *cursor) readHashed(rows []value.Packed) error {
	for _, packed := range rows {
		for _, column := range c.n.Reads {
			c.row[column], packed = packed.Next()
		}
		if c.n.Bounded && *c.enough && string(c.appendSorted(c.scratch[:0])) != string(c.peers) {
			break
		}
		if c.failed = c.tick(); c.failed != nil || (c.n.Range == nil || c.n.InRange(c.target, c.row, &c.scratch)) && !c.visit() {
			break
		}
	}
	return c.failed
}

func (c *cursor) appendSorted(dst []byte) []byte {
	return value.AppendKey(dst, c.row, c.n.Index.Key[c.n.Prefix:][:c.n.Sorted])
}

// visit emits the row if it passes the filter, and reports whether to go on.
func (c *cursor) visit() bool {
	var ok bool
	if ok, c.failed = c.env.Holds(c.n.Filter.Eval, c.row); ok && c.failed == nil {
		for i, column := range c.n.Emit {
			c.out[i] = c.row[column]
		}
		if c.n.Bounded {
			c.peers = c.appendSorted(c.peers[:0])
		}
		c.failed = c.emit(c.out)
	}
	return c.failed == nil
}
