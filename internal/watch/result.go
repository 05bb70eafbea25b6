package watch

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A change is one subscription's part of an update.
type change struct {
	Kind    string `json:"event"`
	Digest  string
	Columns []column
	Rows    []cells
	Ops     []struct {
		Op              string
		Index, From, To int
		Row             cells
	}
	Error *refusal
}

type column struct{ Name, Type string }

// cells are a row's values as text, or nil for NULL.
type cells []*string

// A mark says what last happened to a row.
type mark string

const (
	unchanged mark = " "
	added     mark = "+"
	removed   mark = "-"
	updated   mark = "~"
	moved     mark = ">"
)

type row struct {
	cells cells
	mark  mark
}

// An edit is a row that a patch touched, and its position.
type edit struct {
	row
	index int
}

// A result is the list that the server's changes add up to.
type result struct {
	version uint64
	columns []column
	rows    []row
	failure *refusal
	digest  string
	kind    string // of the last change
}

var errBadChange = errors.New("the server sent a change that does not fit the result")

func (r *result) apply(version uint64, c change) (edits []edit, err error) {
	r.version, r.failure, r.digest, r.kind = version, c.Error, c.Digest, c.Kind
	if c.Kind == "reset" || c.Kind == "error" {
		r.columns, r.rows = c.Columns, make([]row, len(c.Rows))
		for i, values := range c.Rows {
			r.rows[i].cells = values
		}
	}
	for i := range r.rows {
		r.rows[i].mark = unchanged
	}
	for _, op := range c.Ops {
		from, e := op.Index, edit{row{op.Row, added}, op.Index}
		if op.Op == "move" {
			from, e.index = op.From, op.To
		}
		last := len(r.rows) - 1
		if op.Op == "insert" {
			last++
		}
		if min(from, e.index) < 0 || max(from, e.index) > last {
			r.digest = ""
			return nil, errBadChange
		}
		switch op.Op {
		case "insert":
			r.rows = slices.Insert(r.rows, e.index, e.row)
		case "update":
			e.mark = updated
			r.rows[e.index] = e.row
		case "delete":
			e.row = row{r.rows[from].cells, removed}
			r.rows = slices.Delete(r.rows, from, from+1)
		case "move":
			e.row = row{r.rows[from].cells, moved}
			r.rows = slices.Insert(slices.Delete(r.rows, from, from+1), e.index, e.row)
		}
		edits = append(edits, e)
	}
	return edits, nil
}

func (r *result) names() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = printable(c.Name)
	}
	return names
}

// texts returns the values as they may be shown.
func (c cells) texts(null string) []string {
	texts := make([]string, len(c))
	for i, v := range c {
		if texts[i] = null; v != nil {
			texts[i] = printable(strings.ReplaceAll(*v, `\`, `\\`))
		}
	}
	return texts
}

// printable writes as escapes all that could steer a terminal: control characters, line breaks and changes of direction.
func printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
