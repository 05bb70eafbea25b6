package engine

import (
	"slices"
	"strconv"

	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/value"
)

// A Result is what a statement gave.
type Result struct {
	// Command is the start of the command tag, such as "INSERT 0". If Counted, the tag ends in Count.
	Command string
	Counted bool
	Count   int64

	Columns []value.Field // nil unless it returns rows
	Rows    bag.Snapshot
	// Entry is set if the rows are an entry's. Forms of them can then be kept with Remember.
	Entry *flow.Result
	// Version is that of the commit that was read, or that COMMIT made. It is 0 within a transaction that has written.
	Version uint64
	// Ended is true of a COMMIT or a ROLLBACK, but not of one to a savepoint.
	Ended bool
}

// AppendTag appends PostgreSQL's command tag.
func (r *Result) AppendTag(dst []byte) []byte {
	if dst = append(dst, r.Command...); r.Counted {
		return strconv.AppendInt(append(dst, ' '), r.Count, 10)
	}
	return dst
}

func selected(columns []value.Field, rows bag.Snapshot, version uint64) Result {
	return Result{Command: "SELECT", Counted: true, Count: rows.Len(), Columns: columns, Rows: rows, Version: version}
}

func entryResult(c *compiled, r *flow.Result, version uint64) Result {
	result := selected(c.Columns, r.Rows, version)
	result.Entry = r
	return result
}

// A rowList collects rows in the order that they come.
type rowList struct{ bag.Bag }

func (l *rowList) add(row value.Row) {
	var buf [128]byte
	key := value.AppendIntKey(buf[:0], l.Len())
	l.Add(bag.Item{Split: len(key), Key: string(row.AppendPacked(key)), Weight: 1})
}

func textColumns(names ...string) []value.Field {
	columns := make([]value.Field, len(names))
	for i, name := range names {
		columns[i] = value.Field{Name: name, Type: value.Text}
	}
	return columns
}

// textResult returns rows of text, given one value after another.
func textResult(command string, columns []value.Field, texts ...string) Result {
	var rows rowList
	for line := range slices.Chunk(texts, len(columns)) {
		row := make(value.Row, len(line))
		for i, text := range line {
			row[i] = value.String(text)
		}
		rows.add(row)
	}
	return Result{Command: command, Columns: columns, Rows: rows.Snapshot}
}
