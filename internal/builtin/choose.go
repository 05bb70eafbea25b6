package builtin

import (
	"slices"

	"github.com/freshetdb/freshet/internal/value"
)

// A candidate is an overload that can take the arguments of a call.
type candidate struct {
	*overload
	params []*value.Type // one for each argument
}

// choose narrows overloads to the best for arguments of the given types, by the steps of the chapter "Type
// Conversion" in PostgreSQL's manual. None is left if none fits, and several if the call is ambiguous.
func choose(overloads []*overload, given []*value.Type) []candidate {
	var left []candidate
	for _, o := range overloads {
		if params, ok := o.parameters(len(given)); ok {
			if _, ok := bindTypes(params, given); ok {
				left = append(left, candidate{o, params})
			}
		}
	}
	if exact := exactMatch(left, given); exact != nil {
		return exact
	}
	left = mostMatches(left, given, (*value.Type).Is)
	left = mostMatches(left, given, func(param, t *value.Type) bool {
		return param.Is(t) || isPreferred(param) && param.Category == t.Category
	})
	if len(left) > 1 {
		left = guessCategories(left, given)
	}
	if len(left) > 1 {
		left = assumeKnownType(left, given)
	}
	return left
}

// exactMatch takes the unknown operand of an infix operator to have the type of the other.
func exactMatch(candidates []candidate, given []*value.Type) []candidate {
	if len(given) == 2 && len(candidates) > 0 && candidates[0].kind == KindOperator {
		if known := soleKnownType(given); known != nil {
			given = []*value.Type{known, known}
		}
	}
	for i, c := range candidates {
		if slices.EqualFunc(c.params, given, (*value.Type).Is) {
			return candidates[i : i+1]
		}
	}
	return nil
}

// mostMatches keeps the candidates that match the most arguments of known type.
func mostMatches(candidates []candidate, given []*value.Type, matches func(param, t *value.Type) bool) []candidate {
	var best []candidate
	most := 0
	for _, c := range candidates {
		n := 0
		for i, t := range given {
			if !t.Is(value.Unknown) && matches(c.params[i], t) {
				n++
			}
		}
		if n > most {
			best, most = nil, n
		}
		if n == most {
			best = append(best, c)
		}
	}
	return best
}

// guessCategories gives each unknown argument the string category if any candidate takes that, or else the
// one that they all take, and keeps the candidates that take it, in its preferred type if any does.
func guessCategories(candidates []candidate, given []*value.Type) []candidate {
	kept := slices.Clone(candidates)
	for i, t := range given {
		if !t.Is(value.Unknown) {
			continue
		}
		some := func(test func(param *value.Type) bool) bool {
			return slices.ContainsFunc(candidates, func(c candidate) bool { return test(c.params[i]) })
		}
		category := candidates[0].params[i].Category
		if some(func(p *value.Type) bool { return p.Category == value.CategoryString }) {
			category = value.CategoryString
		} else if some(func(p *value.Type) bool { return p.Category != category }) {
			return candidates
		}
		preferred := some(func(p *value.Type) bool { return p.Category == category && isPreferred(p) })
		kept = slices.DeleteFunc(kept, func(c candidate) bool {
			return c.params[i].Category != category || preferred && !isPreferred(c.params[i])
		})
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

// assumeKnownType takes the unknown arguments to have the type that all the others have, if that settles it.
func assumeKnownType(candidates []candidate, given []*value.Type) []candidate {
	known := soleKnownType(given)
	if known == nil {
		return candidates
	}
	assumed := slices.Repeat([]*value.Type{known}, len(given))
	kept := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool {
		_, ok := bindTypes(c.params, assumed)
		return !ok
	})
	if len(kept) == 1 {
		return kept
	}
	return candidates
}

func soleKnownType(types []*value.Type) (known *value.Type) {
	for _, t := range types {
		if t.Is(value.Unknown) {
			continue
		}
		if known != nil && !known.Is(t) {
			return nil
		}
		known = t
	}
	return known
}

// isPreferred is pg_type.typispreferred.
func isPreferred(t *value.Type) bool {
	switch t.Name {
	case "bool", "float8", "oid", "text", "timestamptz", "interval":
		return t.Category != value.CategoryEnum
	}
	return false
}
