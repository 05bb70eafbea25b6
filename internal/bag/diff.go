package bag

// Diff calls visit, in order, with each item whose weight differs between two snapshots, and with that
// difference as its weight. Position is where its copies come or go, in the list that results from applying
// the differences before it. Versions of one bag are compared in time that follows what changed.
func Diff(before, after Snapshot, visit func(position int64, difference Item)) {
	a, b := newCursor(before), newCursor(after)
	var position int64
	for len(a) > 0 || len(b) > 0 {
		old, oldTree, oldHeight := a.peek()
		now, nowTree, nowHeight := b.peek()
		switch {
		case oldTree != nil && oldTree == nowTree:
			position += now.Weight
			a, b = a.next(), b.next()
		case oldTree != nil && oldHeight >= nowHeight:
			a = append(a, place{node: oldTree})
		case nowTree != nil:
			b = append(b, place{node: nowTree})
		case len(b) == 0 || len(a) > 0 && old.Key < now.Key:
			old.Weight = -old.Weight
			visit(position, old)
			a = a.next()
		case len(a) == 0 || now.Key < old.Key:
			visit(position, now)
			position += now.Weight
			b = b.next()
		default:
			if old.Weight != now.Weight {
				visit(position, Item{Key: now.Key, Split: now.Split, Weight: now.Weight - old.Weight})
			}
			position += now.Weight
			a, b = a.next(), b.next()
		}
	}
}

// A cursor is the path to an item or to a whole subtree. It is empty at the end.
type cursor []place

type place struct {
	node  *node
	index int
}

func newCursor(s Snapshot) cursor {
	if s.root == nil {
		return nil
	}
	return cursor{{node: s.root}}
}

func (c cursor) peek() (it Item, subtree *node, height int) {
	if len(c) == 0 {
		return Item{}, nil, 0
	}
	p := c[len(c)-1]
	if p.node.height > 0 {
		subtree = p.node.kids[p.index]
	}
	return p.node.items[p.index], subtree, p.node.height
}

func (c cursor) next() cursor {
	for ; len(c) > 0; c = c[:len(c)-1] {
		p := &c[len(c)-1]
		if p.index++; p.index < len(p.node.items) {
			break
		}
	}
	return c
}
