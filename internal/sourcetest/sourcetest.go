// Package sourcetest is a remote source for tests: a table of people in memory, with a log of its changes.
package sourcetest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/freshetdb/freshet/source"
)

// Columns declares the table. Rev is the position of a row's last change.
const Columns = "(id int PRIMARY KEY, team int, name text NOT NULL, score int, rev bigint NOT NULL)"

// Person returns a row, without its rev.
func Person(id int64, team any, name string, score any) source.Row {
	wide := func(v any) any {
		if n, ok := v.(int); ok {
			return int64(n)
		}
		return v
	}
	return source.Row{"id": id, "team": wide(team), "name": name, "score": wide(score)}
}

// Gone returns what Write takes to delete a row.
func Gone(id int64) source.Row { return source.Row{"id": id} }

// People answers loads at once. It is safe for concurrent use.
type People struct {
	// Positions has replies say what they are as of. PageSize, unless 0, cuts those of a sorted subset short.
	Positions bool
	PageSize  int

	mu    sync.Mutex
	rows  map[int64]source.Row
	log   [][]source.Change
	grown chan struct{}
}

// Write commits a transaction, and returns its position and changes.
func (p *People) Write(rows ...source.Row) (uint64, []source.Change) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rows == nil {
		p.rows = map[int64]source.Row{}
	}
	var changes []source.Change
	for _, row := range rows {
		c := source.Change{Table: "people", Kind: source.Put, Row: maps.Clone(row)}
		if c.Row["rev"], p.rows[row["id"].(int64)] = int64(len(p.log)+1), c.Row; len(row) == 1 {
			c.Kind = source.Delete
			delete(p.rows, row["id"].(int64))
		}
		changes = append(changes, c)
	}
	if p.log = append(p.log, changes); p.grown != nil {
		close(p.grown)
		p.grown = nil
	}
	return uint64(len(p.log)), changes
}

// Position is that of the last transaction.
func (p *People) Position() uint64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return uint64(len(p.log))
}

// After waits for the transaction after a position. It returns nil if ctx ends first.
func (p *People) After(ctx context.Context, position uint64) []source.Change {
	for ctx.Err() == nil {
		p.mu.Lock()
		if p.grown == nil {
			p.grown = make(chan struct{})
		}
		log, grown := p.log, p.grown
		if p.mu.Unlock(); position < uint64(len(log)) {
			return log[position]
		}
		select {
		case <-grown:
		case <-ctx.Done():
		}
	}
	return nil
}

// LoadKeys implements source.Source.
func (p *People) LoadKeys(ctx context.Context, keys source.Keys) (source.Reply, error) {
	var ids []any
	for _, key := range keys.Keys {
		ids = append(ids, key["id"])
	}
	return p.LoadSubset(ctx, source.Subset{Filter: []source.Condition{{Column: "id", Op: source.In, Value: ids}}})
}

// LoadSubset implements source.SubsetLoader.
func (p *People) LoadSubset(_ context.Context, s source.Subset) (reply source.Reply, _ error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.Page != "" {
		s.After, s.Offset = p.pageStart(s.Page), 0
	}
	for _, row := range p.rows {
		fails := func(c source.Condition) bool { return !holds(c, row[c.Column]) }
		if !slices.ContainsFunc(s.Filter, fails) && (s.After == nil || order(s.Order, row, s.After) > 0) {
			reply.Rows = append(reply.Rows, row)
		}
	}
	if p.Positions {
		reply.Position = uint64(len(p.log))
	}
	if s.Limit == 0 {
		return reply, nil
	}
	slices.SortFunc(reply.Rows, func(a, b source.Row) int { return order(s.Order, a, b) })
	reply.Rows = reply.Rows[min(s.Offset, len(reply.Rows)):]
	if reply.Rows = reply.Rows[:min(s.Limit, len(reply.Rows))]; p.PageSize > 0 && len(reply.Rows) > p.PageSize {
		reply.Rows = reply.Rows[:p.PageSize]
		reply.NextPage = fmt.Sprint(reply.Rows[p.PageSize-1]["rev"], " ", reply.Rows[p.PageSize-1]["id"])
	}
	return reply, nil
}

// pageStart finds in the log the row that a page follows.
func (p *People) pageStart(page string) source.Row {
	var rev, id int64
	_, _ = fmt.Sscan(page, &rev, &id)
	changes := p.log[rev-1]
	return changes[slices.IndexFunc(changes, func(c source.Change) bool { return c.Row["id"] == id })].Row
}

func holds(c source.Condition, v any) bool {
	switch {
	case c.Op == source.IsNull || v == nil:
		return c.Op == source.IsNull && v == nil
	case c.Op == source.IsNotNull:
		return true
	case c.Op == source.In:
		return slices.ContainsFunc(c.Value.([]any), func(item any) bool { return compare(v, item) == 0 })
	}
	return slices.Contains([][]source.Op{
		{source.Less, source.LessOrEqual, source.NotEqual},
		{source.Equal, source.LessOrEqual, source.GreaterOrEqual},
		{source.Greater, source.GreaterOrEqual, source.NotEqual},
	}[compare(v, c.Value)+1], c.Op)
}

func order(by []source.Sort, a, b source.Row) int {
	for _, s := range by {
		x, y := a[s.Column], b[s.Column]
		switch {
		case x == nil && y == nil:
		case (x == nil || y == nil) && s.NullsFirst == (x == nil):
			return -1
		case x == nil || y == nil:
			return 1
		case compare(x, y) != 0 && s.Descending:
			return compare(y, x)
		case compare(x, y) != 0:
			return compare(x, y)
		}
	}
	return 0
}

// compare takes a number to be an int64, or a float64 if it has come through JSON.
func compare(a, b any) int {
	number := func(v any) float64 {
		if n, ok := v.(int64); ok {
			return float64(n)
		}
		return v.(float64)
	}
	if text, ok := a.(string); ok {
		return cmp.Compare(text, b.(string))
	}
	return cmp.Compare(number(a), number(b))
}

// Push commits changes to a stream.
func Push(stream source.Stream, position uint64, changes ...source.Change) error {
	tx := stream.Begin()
	for _, c := range changes {
		tx.Write(c)
	}
	return tx.Commit(position)
}
