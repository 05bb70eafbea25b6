package plan

import "fmt"

// Inputs returns the nodes that n reads within its own query, and the inner query that it uses, if any.
func Inputs(n Node) (inputs []Node, inner *Query) {
	switch n := n.(type) {
	case *Scan, *Subset, *Values, *Function, *Round, *Clock:
		return nil, nil
	case *Filter:
		return []Node{n.Input}, nil
	case *Project:
		return []Node{n.Input}, nil
	case *Repeat:
		return []Node{n.Input}, nil
	case *Aggregate:
		return []Node{n.Input}, nil
	case *Limit:
		return []Node{n.Input}, nil
	case *Sort:
		return []Node{n.Input}, nil
	case *Window:
		return []Node{n.Input}, nil
	case *Rerun:
		return []Node{n.Input}, nil
	case *Union:
		return n.Inputs, nil
	case *DeltaJoin:
		for _, s := range n.Sources {
			inputs = append(inputs, s)
		}
		return inputs, nil
	case *Apply:
		return []Node{n.Outer}, n.Inner
	case *Recursive:
		return []Node{n.Base}, n.Step
	case *Threshold:
		return []Node{n.Input}, n.Bound
	}
	panic(fmt.Sprintf("unknown plan node %T", n))
}

// Walk calls visit for n and everything beneath it, inner queries too.
func Walk(n Node, visit func(Node)) {
	visit(n)
	inputs, inner := Inputs(n)
	for _, input := range inputs {
		Walk(input, visit)
	}
	if inner != nil {
		Walk(inner.Root, visit)
	}
}
