package engine

import (
	"fmt"
	"slices"
	"sync"

	"github.com/freshetdb/freshet/internal/live"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A change is all that is worked out about the way from one state to another. The first subscriber to need a part
// makes it, and the others wait for that. No caller's code runs meanwhile.
type change struct {
	from state

	mu sync.Mutex
	comparison
	encoded []encoding
}

type comparison struct {
	compared bool
	edit     live.Edit
	ops      []live.Op
	keyed    []*keyed
}

// keyed is a state by one key.
type keyed struct {
	columns []int
	keys    *live.Keys
	ops     []live.Op // only in a change
}

type encoding struct {
	name encodingName
	data []byte
}

type encodingName struct {
	name         any
	whole, keyed bool
	key, types   string
}

// changeFrom returns the change to a topic's state, under the hub's lock, and whether another subscription has it too.
func (t *topic) changeFrom(from state) (_ *change, shared bool) {
	if i := slices.IndexFunc(t.changes, func(c *change) bool { return c.from == from }); i >= 0 {
		return t.changes[i], true
	}
	// Subscribers that lag come from many states. The first to come are those that keep up.
	const mostKept = 8
	c := &change{from: from}
	if len(t.changes) < mostKept {
		t.changes = append(t.changes, c)
	}
	return c, false
}

// update returns what a visit has to tell, if anything.
func (v *visit) update(p *pass) (u Update, news bool) {
	sub, o := v.sub, v.topic.outline
	u = Update{Subscription: sub, SchemaVersion: p.altered, First: !sub.started, Ended: v.failure}
	if u.Version, sub.started = p.version, true; v.failure != nil {
		return u, true
	}
	u.Result, u.Tables, u.Err = selected(o.columns, v.to.rows(), p.version), o.tables, v.to.err()
	u.Entry, u.change = v.to.result, v.change
	shown, failure := sub.shown, sub.failure
	if sub.shown = nil; u.Err == nil {
		sub.shown, u.Reset = o, shown == nil || shown != o && !sameColumns(shown.columns, o.columns)
		v.compare(&u)
	}
	if sub.failure = ""; u.Err != nil {
		sub.failure, u.Reset, u.Edit, u.Ops = u.Err.Code, false, live.Edit{}, nil
		return u, failure != u.Err.Code // which of several bad rows it names is no news
	}
	if u.Reset = u.Reset || failure != ""; u.Reset {
		u.Edit, u.Ops = live.Edit{}, nil
	}
	return u, u.Reset || !u.Edit.Empty() || sub.form == Invalidations
}

func (v *visit) compare(u *Update) {
	c := new(comparison)
	if v.change != nil {
		v.change.mu.Lock()
		defer v.change.mu.Unlock()
		c = &v.change.comparison
	}
	if !u.Reset {
		if !c.compared {
			c.edit, c.compared = live.Compare(v.from.rows(), u.Rows), true
		}
		u.Edit = c.edit
	}
	switch {
	case v.sub.form == Changes:
		u.Err = v.compareKeys(c, u)
	case v.sub.form == Patches && !u.Reset:
		if c.ops == nil {
			c.ops = c.edit.Ops()
		}
		u.Ops = c.ops
	}
}

// compareKeys keeps the keys up even while they are in error, so that no change costs a look at all rows.
func (v *visit) compareKeys(c *comparison, u *Update) (err *sqlerr.Error) {
	sub := v.sub
	last := sub.keys.Swap(nil)
	if u.Key, err = v.topic.keyOf(sub.keyedBy); err != nil {
		return err
	}
	u.Reset = u.Reset || last == nil || !slices.Equal(last.columns, u.Key)
	i := slices.IndexFunc(c.keyed, func(k *keyed) bool { return slices.Equal(k.columns, u.Key) })
	if i < 0 {
		k := &keyed{columns: u.Key}
		if u.Reset {
			k.keys = live.NewKeys(u.Columns, u.Key, u.Rows)
		} else {
			k.keys = last.keys.After(u.Edit)
		}
		i, c.keyed = len(c.keyed), append(c.keyed, k)
	}
	k := c.keyed[i]
	sub.keys.Store(&keyed{columns: k.columns, keys: k.keys})
	if err = k.keys.Err(sub.Zone()); err == nil && !u.Reset && sub.failure == "" {
		if k.ops == nil {
			k.ops = k.keys.Ops(u.Edit)
		}
		u.Ops = k.ops
	}
	return err
}

// Encoded returns an encoding of the update's Rows, if whole is set, and otherwise of its Ops. All who ask under one
// comparable name share one call of encode, which must write nothing that may differ between them, such as the version
// or the names of columns. The result is nil if the query has no other subscriber, or if encode returned nil.
func (u *Update) Encoded(name any, whole bool, encode func() []byte) []byte {
	c := u.change
	if c == nil {
		return nil
	}
	full := encodingName{name: name, whole: whole}
	if !whole && u.Key != nil {
		full.keyed, full.key = true, fmt.Sprint(u.Key)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.encoded, func(e encoding) bool { return e.name == full })
	if i < 0 {
		i, c.encoded = len(c.encoded), append(c.encoded, encoding{full, u.recallOr(full, encode)})
	}
	return c.encoded[i].data
}

// recallOr keeps an entry's whole result encoded for those who subscribe later.
func (u *Update) recallOr(name encodingName, encode func() []byte) []byte {
	if !name.whole || u.Entry == nil {
		return encode()
	}
	for _, column := range u.Columns {
		name.types += column.Type.String() + ","
	}
	form := NewForm[byte](name)
	data, ok := form.Recall(u.Entry)
	if !ok {
		if data = encode(); data != nil {
			Remember(u.Subscription.set.engine, u.Entry, form, data, cap(data))
		}
	}
	return data
}
