package bag

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
)

// A Digest identifies a snapshot's list of rows, whatever keys they are sorted by and however its tree is shaped, in any
// process. It is the polynomial Σ hash(row i)·xⁱ, and mirrors the tree with the sum of each node, so that the digest of
// a later version costs what changed. It is immutable, and nil for an empty snapshot.
type Digest struct {
	run
	node *node
	kids []*Digest
}

// A run is the polynomial of some rows at two points, and each point to the power of their number.
type run struct{ sum, power [2]uint64 }

const prime = 1<<61 - 1

var (
	noRows = run{power: [2]uint64{1, 1}}
	points = [2]uint64{0x0b7e151628aed2a7, 0x1243f6a8885a308d}
)

func multiply(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return (high<<3 + low>>61 + low&prime) % prime // as 2⁶¹ is 1
}

func (r run) then(next run) run {
	for i := range r.sum {
		r.sum[i] = (r.sum[i] + multiply(r.power[i], next.sum[i])) % prime
		r.power[i] = multiply(r.power[i], next.power[i])
	}
	return r
}

func runOf(it Item) run {
	hash := sha256.Sum256([]byte(it.Row()))
	copies := run{[2]uint64{binary.LittleEndian.Uint64(hash[:]) % prime, binary.LittleEndian.Uint64(hash[8:]) % prime}, points}
	all := noRows
	for n := it.Weight; n > 1; n, copies = n>>1, copies.then(copies) {
		if n&1 == 1 {
			all = all.then(copies)
		}
	}
	return all.then(copies)
}

// Next returns the digest of a snapshot. It takes from d, which may be of any other, the nodes that the two share.
func (d *Digest) Next(s Snapshot) *Digest {
	if s.root == nil {
		return nil
	}
	root := &Digest{node: s.root}
	var old, fresh []*Digest
	if d != nil {
		old = append(old, d)
	}
	// Going down a level at a time, only the kids of nodes that differ are compared.
	for height, places := s.root.height, []**Digest{&root}; len(places) > 0; height-- {
		for len(old) > 0 && old[0].node.height > height {
			var kids []*Digest
			for _, o := range old {
				kids = append(kids, o.kids...)
			}
			old = kids
		}
		spare := make(map[*node]*Digest, len(old))
		for _, o := range old {
			spare[o.node] = o
		}
		var below []**Digest
		for _, place := range places {
			n := (*place).node
			if same := spare[n]; same != nil {
				*place = same
				delete(spare, n)
				continue
			}
			fresh, (*place).kids = append(fresh, *place), make([]*Digest, len(n.kids))
			for i, kid := range n.kids {
				(*place).kids[i] = &Digest{node: kid}
				below = append(below, &(*place).kids[i])
			}
		}
		places, old = below, old[:0:0]
		for _, o := range spare {
			old = append(old, o)
		}
	}
	for i := len(fresh) - 1; i >= 0; i-- {
		fresh[i].add()
	}
	return root
}

// add sums a node whose kids are summed.
func (d *Digest) add() {
	d.run = noRows
	for i, it := range d.node.items {
		if d.node.height == 0 {
			d.run = d.then(runOf(it))
		} else {
			d.run = d.then(d.kids[i].run)
		}
	}
}

// Sum returns the digest's value.
func (d *Digest) Sum() [2]uint64 {
	if d == nil {
		return noRows.sum
	}
	return d.sum
}
