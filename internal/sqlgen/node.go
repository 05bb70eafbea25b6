package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// A node is a piece of SQL. One node may stand in several places, as a GROUP BY key does, so that shrinking it
// changes them all alike.
type node struct {
	text  string // with a # for each kid, or else what separates the kids of a list
	kids  []*node
	list  bool
	kind  kind       // set for an expression, which any other of its kind can replace
	gone  *bool      // set if it can be left out, together with all nodes that share the flag
	param *[]*string // its value for each key
}

// sql fills each # of a template with a node or with any other value's text.
func sql(template string, parts ...any) *node {
	n := &node{text: template}
	for _, part := range parts {
		kid, ok := part.(*node)
		if !ok {
			kid = &node{text: fmt.Sprint(part)}
		}
		n.kids = append(n.kids, kid)
	}
	return n
}

func list(separator string, items []*node) *node {
	return &node{text: separator, kids: items, list: true}
}

func (k kind) sql(template string, parts ...any) *node {
	n := sql(template, parts...)
	n.kind = k
	return n
}

// optional marks a part that a query can do without and still have one right answer.
func optional(n *node) *node { return along(new(bool), n) }

// along makes a part that is left out when a flag is set. The flag may be nil.
func along(gone *bool, n *node) *node { return &node{text: "#", kids: []*node{n}, gone: gone} }

func (n *node) absent() bool { return n == nil || n.gone != nil && *n.gone }

// A printer numbers parameters as it meets them.
type printer struct {
	strings.Builder
	params []*[]*string
}

func (p *printer) print(n *node) {
	switch {
	case n.absent():
	case n.param != nil:
		if !slices.Contains(p.params, n.param) {
			p.params = append(p.params, n.param)
		}
		fmt.Fprint(p, "$", slices.Index(p.params, n.param)+1)
	case n.list:
		separator := ""
		for _, kid := range n.kids {
			if !kid.absent() {
				p.WriteString(separator)
				p.print(kid)
				separator = n.text
			}
		}
	default:
		rest := n.text
		for _, kid := range n.kids {
			before, after, _ := strings.Cut(rest, "#")
			p.WriteString(before)
			p.print(kid)
			rest = after
		}
		p.WriteString(rest)
	}
}
