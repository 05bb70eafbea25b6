package feed

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/plan"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

// A cursor is a place between rows: past so many copies of the row with these keys, whether or not there is one.
type cursor struct {
	keys   []string
	copies int64
}

// beside returns the place before or after all rows whose keys start so.
func beside(s Side, keys ...string) cursor {
	return cursor{keys: append(slices.Clip(keys), [...]string{Before: expr.LowestKey, After: expr.HighestKey}[s])}
}

// atRow reports whether the cursor was taken from a row.
func (c cursor) atRow() bool {
	last := c.keys[len(c.keys)-1]
	return last != expr.LowestKey && last != expr.HighestKey
}

// keys returns those of values for the leading parts of the order.
func (l *Layout) keys(values value.Row) []string {
	keys := make([]string, len(values))
	for i, v := range values {
		keys[i] = string(l.Order[i].Append(nil, v))
	}
	return keys
}

// next returns the place on one side of the row at a position.
func (l *Layout) next(s Side, rows bag.Snapshot, position int64) cursor {
	it, _ := rows.At(position)
	return cursor{l.keys(it.Row().Unpack(nil)[:len(l.Order)]), position - rows.Rank(it.SortKey()) + int64(s)}
}

// rank returns how many rows lie before the cursor.
func (c cursor) rank(rows bag.Snapshot) int64 {
	key := strings.Join(c.keys, "")
	if c.copies == 0 {
		return rows.Rank(key)
	}
	first, end := plan.Extent(rows, key)
	return min(first+c.copies, end)
}

func (c cursor) pack() value.Packed {
	var packed []byte
	for _, key := range c.keys {
		packed = value.String(key).AppendPacked(packed)
	}
	return value.Packed(packed)
}

// signature is equal for layouts whose keys agree in their first parts.
func (l *Layout) signature(parts int) uint32 {
	h := fnv.New32a()
	for _, c := range l.Columns[:parts] {
		_, _ = fmt.Fprintln(h, c.Name, c.Type.OID) // a hash does not fail
	}
	return h.Sum32()
}

// A bookmark is a window's place, in a form that outlives the process.
type bookmark struct {
	Declared uint32      `json:"d"`
	Total    uint32      `json:"t"`
	Keys     [2][][]byte `json:"k"`
	Copies   [2]int64    `json:"c"`
	Open     [2]bool     `json:"o"`
	Focus    Side        `json:"f"`
	Room     int64       `json:"r"`
}

// Bookmark returns a text by which another window over the same query can take this one's place.
func (w *Window) Bookmark() string {
	b := bookmark{
		Declared: w.layout.signature(w.layout.Declared), Total: w.layout.signature(len(w.layout.Order)),
		Open: w.open, Focus: w.focus, Room: w.room,
	}
	for s, edge := range w.edges {
		b.Copies[s] = edge.copies
		for _, key := range edge.keys {
			b.Keys[s] = append(b.Keys[s], []byte(key))
		}
	}
	text, _ := json.Marshal(b) // it has nothing that can fail
	return base64.RawURLEncoding.EncodeToString(text)
}

var errBookmark = sqlerr.New(sqlerr.InvalidParameterValue, "the feed's bookmark is not valid").AsSafe()

// Return puts a new window at a bookmark. If ties are now broken another way, it takes in all that tie with the edges.
// If the query's own order is another, the window stays where it starts.
func (w *Window) Return(text string) error {
	var b bookmark
	if data, err := base64.RawURLEncoding.DecodeString(text); err != nil || json.Unmarshal(data, &b) != nil || b.Focus > After {
		return errBookmark
	}
	l := w.layout
	if b.Declared != l.signature(l.Declared) {
		return nil
	}
	var edges [2]cursor
	for s := range edges {
		edge := cursor{copies: b.Copies[s]}
		for _, key := range b.Keys[s] {
			edge.keys = append(edge.keys, string(key))
		}
		if b.Total != l.signature(len(l.Order)) && len(edge.keys) >= l.Declared {
			edge = beside(Side(s), edge.keys[:l.Declared]...)
		}
		if len(edge.keys) == 0 || len(edge.keys) > len(l.Order)+1 || slices.Contains(edge.keys, "") ||
			edge.copies < 0 || edge.copies > plan.Unlimited/2 {
			return errBookmark
		}
		edges[s] = edge
	}
	if w.edges, w.open, w.focus = edges, b.Open, b.Focus; w.options.Keep == All {
		w.room = min(max(w.room, b.Room), mostRows)
	}
	return nil
}
