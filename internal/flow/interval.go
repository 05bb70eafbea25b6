package flow

import "github.com/freshetdb/freshet/internal/store"

// An intervalNode makes an interest a node of a treap that is sorted by the start of its span, and knows the
// furthest end beneath it. A nil *interest is the empty tree.
type intervalNode struct {
	span        store.Span
	furthest    string
	id          uint64
	left, right *interest
}

// priority scatters the consecutive ids.
func (n *intervalNode) priority() uint64 {
	x := n.id * 0x9e3779b97f4a7c15
	return (x ^ x>>32) * 0xd6e8feb86659fd93
}

func (in *interest) before(other *interest) bool {
	return in.span.Start < other.span.Start || in.span.Start == other.span.Start && in.id < other.id
}

func (in *interest) updated() *interest {
	in.furthest = in.span.End
	if in.left != nil {
		in.furthest = max(in.furthest, in.left.furthest)
	}
	if in.right != nil {
		in.furthest = max(in.furthest, in.right.furthest)
	}
	return in
}

func (in *interest) insert(n *interest) *interest {
	switch {
	case in == nil || n.priority() > in.priority():
		n.left, n.right = in.split(n)
		return n.updated()
	case n.before(in):
		in.left = in.left.insert(n)
	default:
		in.right = in.right.insert(n)
	}
	return in.updated()
}

func (in *interest) split(at *interest) (less, rest *interest) {
	if in == nil {
		return nil, nil
	}
	if in.before(at) {
		in.right, rest = in.right.split(at)
		return in.updated(), rest
	}
	less, in.left = in.left.split(at)
	return less, in.updated()
}

func (in *interest) remove(n *interest) *interest {
	switch {
	case in == n:
		joined := in.left.join(in.right)
		in.left, in.right = nil, nil
		return joined
	case n.before(in):
		in.left = in.left.remove(n)
	default:
		in.right = in.right.remove(n)
	}
	return in.updated()
}

func (in *interest) join(greater *interest) *interest {
	switch {
	case in == nil:
		return greater
	case greater == nil:
		return in
	case in.priority() > greater.priority():
		in.right = in.right.join(greater)
		return in.updated()
	}
	greater.left = in.join(greater.left)
	return greater.updated()
}

// stab visits the interests whose span has key.
func (in *interest) stab(key string, visit func(*interest)) {
	for ; in != nil && key < in.furthest; in = in.right {
		if in.left.stab(key, visit); key < in.span.Start {
			return
		}
		if key < in.span.End {
			visit(in)
		}
	}
}

func (in *interest) each(visit func(*interest)) {
	for ; in != nil; in = in.right {
		in.left.each(visit)
		visit(in)
	}
}
