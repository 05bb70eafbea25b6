package sqlgen

import "slices"

// Shrink makes the history as small as it can while fails holds, and returns its script. Each query keeps its one
// right answer, but may become invalid, which fails must not count as failing.
func (h *History) Shrink(fails func(Script) bool) Script {
	s := shrinker{History: h, fails: fails, best: h.Script().String()}
	for before := ""; before != s.best; {
		before = s.best
		var queries, others []*bool
		for _, st := range slices.Backward(h.steps) {
			if st.action.Watches() {
				queries = append(queries, &st.gone)
			} else {
				others = append(others, &st.gone)
			}
		}
		s.drop(queries)
		s.drop(others)
		for _, st := range slices.Backward(h.steps) {
			if st.gone {
				continue
			}
			if st.keys > 1 {
				try(&s, &st.keys, st.keys-1)
			}
			s.simplify(st.tree)
		}
	}
	return h.Script()
}

type shrinker struct {
	*History
	fails func(Script) bool
	best  string
}

// improved reports whether the history, as it has just been changed, is shorter and still fails.
func (s *shrinker) improved() bool {
	script := s.Script()
	text := script.String()
	if len(text) >= len(s.best) || !s.fails(script) {
		return false
	}
	s.best = text
	return true
}

// try keeps a change if it is an improvement.
func try[T any](s *shrinker, place *T, simpler T) bool {
	old := *place
	if *place = simpler; s.improved() {
		return true
	}
	*place = old
	return false
}

// drop sets as many flags as it can, by halves.
func (s *shrinker) drop(flags []*bool) {
	flags = slices.DeleteFunc(slices.Clone(flags), func(gone *bool) bool { return *gone })
	set := func(to bool) {
		for _, gone := range flags {
			*gone = to
		}
	}
	if set(true); len(flags) == 0 || s.improved() {
		return
	}
	if set(false); len(flags) > 1 {
		s.drop(flags[:len(flags)/2])
		s.drop(flags[len(flags)/2:])
	}
}

func (s *shrinker) simplify(n *node) {
	if n.absent() {
		return
	}
	if n.kind != 0 && !try(s, n, *sql(kinds[n.kind].plain)) {
		for _, part := range n.parts(n.kind) {
			if try(s, n, *part) {
				break
			}
		}
	}
	var flags []*bool
	for _, kid := range n.kids {
		if kid != nil && kid.gone != nil {
			flags = append(flags, kid.gone)
		}
	}
	s.drop(flags)
	for _, kid := range n.kids {
		s.simplify(kid)
	}
}

// parts returns the operands of an expression that could stand in its place.
func (n *node) parts(k kind) []*node {
	return slices.DeleteFunc(slices.Clone(n.kids), func(kid *node) bool { return kid == nil || kid.kind != k })
}
