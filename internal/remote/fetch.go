package remote

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/source"
)

// fetched is what one attempt at a batch has got.
type fetched struct {
	replies        []flow.Reply
	oldest, newest uint64 // the positions of its pages, or 0
}

// A checkedRow is a row of a reply.
type checkedRow struct {
	flow.RemoteRow
	values value.Row
}

// A pager makes one request, going on from a page.
type pager func(page string) (source.Reply, error)

func (s *Source) fetch(ctx context.Context, b *batch) (*fetched, error) {
	f, first := new(fetched), b.loads[0]
	if first.Order != nil {
		return f, s.fetchSorted(ctx, f, first)
	}
	// Rows go to their loads by the key of these parts. Loads in several time zones may have the same.
	var parts []value.KeyPart
	for i := 0; b.kind.table != nil && i < len(first.Where); i++ {
		parts = append(parts, first.Where[i].Part)
	}
	loadsByKey, keys := map[string][]int{}, []value.Row(nil)
	for i, l := range b.loads {
		var key []byte
		for j, part := range parts {
			key = part.Append(key, l.Values[j])
		}
		if loadsByKey[string(key)] == nil {
			keys = append(keys, l.Values)
		}
		loadsByKey[string(key)], f.replies = append(loadsByKey[string(key)], i), append(f.replies, flow.Reply{Load: l})
	}
	enough := len(keys)*min(s.config.MaxRows, (math.MaxInt-1)/len(keys)) + 1
	rows, more, err := f.pages(ctx, first.Table, s.requestFor(ctx, first, keys), enough)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		for _, i := range loadsByKey[string(value.AppendKey(nil, row.values, parts))] {
			if reply := &f.replies[i]; meets(reply.Load, row.values) && (!first.Point || reply.Rows == nil) {
				reply.Rows = append(reply.Rows, row.RemoteRow)
			}
		}
	}
	if more && (len(f.replies) > 1 || len(f.replies[0].Rows) <= s.config.MaxRows) {
		return nil, refuse("the reply has over %d rows", enough-1)
	}
	return f, nil
}

func meets(l *flow.Load, row value.Row) bool {
	for i := range l.Where {
		if !l.Where[i].Holds(row, l.Values[i]) {
			return false
		}
	}
	return true
}

// pages follows a reply's pages until it has enough rows, and reports whether there are further pages.
func (f *fetched) pages(ctx context.Context, t *catalog.Table, request pager, enough int) (rows []checkedRow, more bool, err error) {
	for page := ""; ; {
		reply, err := request(page)
		if err = cmp.Or(err, ctx.Err()); err != nil { // the source may ignore its context, and never end its pages
			return nil, false, err
		}
		f.oldest, f.newest = min(cmp.Or(f.oldest, reply.Position), reply.Position), max(f.newest, reply.Position)
		// A row that changes between two pages may well be on both.
		seen := make(map[string]bool, len(reply.Rows))
		for _, given := range reply.Rows {
			row, err := checkRow(t, given, source.Put)
			if err != nil {
				return nil, false, refusal{err}
			} else if seen[row.Key] {
				return nil, false, refuse("the reply has two rows with the key %s", keyText(t, row.values))
			}
			seen[row.Key], rows = true, append(rows, row)
		}
		if reply.NextPage == "" || len(rows) >= enough {
			return rows, reply.NextPage != "", nil
		} else if reply.NextPage == page {
			return nil, false, refuse("the page %q names itself as the next", page)
		}
		page = reply.NextPage
	}
}

// fetchSorted gets the rows that follow a load's cursor.
//
// Rows may come and go before an offset, so the request starts a row early. If its first row is not past the cursor,
// none was skipped. Otherwise it starts again from the top.
func (s *Source) fetchSorted(ctx context.Context, f *fetched, l *flow.Load) error {
	position := func(row value.Row) string { return string(value.AppendKey(nil, row, l.Order)) }
	request, cursor := subsetOf(l), ""
	request.Limit = min(l.Limit, max(s.config.MaxRows-l.Offset, 1))
	byOffset := l.After != "" && s.config.Paging == source.ByOffset
	if l.After != "" {
		after := l.After.Unpack(nil)
		if cursor = position(after); byOffset {
			request.Offset, request.Limit = max(l.Offset-1, 0), request.Limit+1
		} else {
			request.After = columnsOf(l.Table, l.Order, func(i int) value.Value { return after[l.Order[i].Column] })
		}
	}
	for {
		rows, more, err := f.pages(ctx, l.Table, s.subsetPager(ctx, request), request.Limit)
		if err != nil {
			return err
		}
		for i := 1; i < len(rows); i++ {
			if position(rows[i-1].values) >= position(rows[i].values) {
				return refuse("the reply is out of order at the key %s", keyText(l.Table, rows[i].values))
			}
		}
		more = more || len(rows) >= request.Limit
		known, _ := slices.BinarySearchFunc(rows, value.PrefixEnd(cursor), func(row checkedRow, past string) int {
			return cmp.Compare(position(row.values), past)
		})
		switch {
		case !byOffset && known > 0:
			return refuse("the reply starts before its cursor; if the source pages by offset, say so in its settings")
		case known == 0 && request.Offset > 0:
			request.Offset, request.Limit = 0, request.Offset+request.Limit
		case known == len(rows) && more:
			request.Limit *= 2
		default:
			reply := flow.Reply{Load: l, More: more}
			for _, row := range rows[known:] {
				reply.Rows = append(reply.Rows, row.RemoteRow)
			}
			f.replies = []flow.Reply{reply}
			return nil
		}
	}
}
