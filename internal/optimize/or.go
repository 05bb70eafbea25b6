package optimize

import (
	"slices"

	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/rel"
)

// impliedBound returns a comparison that follows from every arm of an OR, or nil. The keyset page
// at < $1 OR (at = $1 AND id < $2) then has the range at <= $1.
func impliedBound(cond *expr.Expr) *expr.Expr {
	if cond.Op != expr.Or {
		return nil
	}
	for _, first := range conjuncts(cond.Args[0]) {
		if !first.Op.IsComparison() || first.Op == expr.Ne || len(first.Args[0].Args)+len(first.Args[1].Args) > 0 || isVolatile(first) {
			continue
		}
		var ops []expr.Op
		for _, arm := range cond.Args {
			parts := conjuncts(arm)
			i := slices.IndexFunc(parts, func(c *expr.Expr) bool {
				return c.Op.IsComparison() && c.Args[0].Equal(first.Args[0]) && c.Args[1].Equal(first.Args[1])
			})
			if i < 0 {
				break
			}
			ops = append(ops, parts[i].Op)
		}
		for _, weakest := range [][]expr.Op{{expr.Eq}, {expr.Le, expr.Lt, expr.Eq}, {expr.Ge, expr.Gt, expr.Eq}} {
			if len(ops) == len(cond.Args) && !slices.ContainsFunc(ops, func(op expr.Op) bool { return !slices.Contains(weakest, op) }) {
				return expr.Predicate(weakest[0], first.Args...)
			}
		}
	}
	return nil
}

// joinKeySets makes author = $1 OR author IN (SELECT ...) a join with the union of those keys, which can then drive.
// It reports false for any other condition.
func (o *optimizer) joinKeySets(b *block, cond *expr.Expr) bool {
	if cond.Op != expr.Or || !slices.ContainsFunc(cond.Args, func(arm *expr.Expr) bool { return arm.Op == expr.Subquery }) {
		return false
	}
	var column *expr.Expr
	sets := make([]rel.Subquery, len(cond.Args))
	for i, arm := range cond.Args {
		if sets[i] = (rel.Subquery{Kind: rel.Any, Input: rel.OneRow(), Expr: arm}); arm.Op == expr.Subquery {
			sets[i] = o.space.Subqueries[arm.Index]
		}
		test := sets[i].Expr
		if sets[i].Kind != rel.Any || test.Op != expr.Eq || test.Args[0].Op != expr.Column || len(test.Args[1].Args) > 0 ||
			test.Args[1].Op == expr.Subquery || test.Args[1].Op == expr.Call || column != nil && !column.Equal(test.Args[0]) {
			return false
		}
		column = test.Args[0]
	}
	own := b.outputs()
	var branches []branch
	for _, set := range sets {
		keys, key := o.normalize(set.Input), o.newCol(column.Type, "key")
		keys.compute(key, o.scalar(keys, set.Expr.Args[1], nil))
		r := keys.seal()
		// An arm that the others spare from running must not be able to fail, and none may need the row.
		if r.free.meets(own) || r.volatile || !isPlain(keys) {
			return false
		}
		branches = append(branches, branch{r, []rel.Col{key}})
	}
	key := []rel.Col{o.newCol(column.Type, "key")}
	b.join(distinct(unionAll(key, branches...), key))
	b.filter(expr.Predicate(expr.Eq, column, key[0].Expr()))
	return true
}

// isPlain reports whether a block only joins tables, with no expression that can fail.
func isPlain(b *block) bool {
	return !slices.ContainsFunc(b.conds, (*expr.Expr).CanFail) && !slices.ContainsFunc(b.items, func(it *item) bool {
		return it.rel == nil && it.expr.CanFail() || it.rel != nil && !isScan(it.rel)
	})
}

// byKeys rewrites a scan for a list of keys, or for an OR of keys, as one lookup for each. It returns nil
// unless that would use an index, or would let changed rows find their entries by key.
//
// The optional filter $1 IS NULL OR author = $1 is such an OR, except beneath a limit, which could not stop the arm that
// reads everything.
func (o *optimizer) byKeys(r *relation, conds []*expr.Expr, limited bool) *relation {
	s := r.op.(*rel.Scan)
	if !slices.ContainsFunc(conds, isListOrOr) {
		return nil
	}
	plain := o.bestAccess(s, conds, nil)
	if plain.single {
		return nil
	}
	narrows := func(key *expr.Expr, arm ...*expr.Expr) bool {
		a := o.bestAccess(s, append(slices.Clip(conds), arm...), nil)
		return a.prefix > plain.prefix || a.indexedRange && !plain.indexedRange && a.prefix == plain.prefix && !o.Live ||
			o.Live && len(plain.equal) == 0 && len(a.equal) > 0 && !colsOf(key).within(r.outputs)
	}
	for i, cond := range conds {
		others := slices.Delete(slices.Clone(conds), i, i+1)
		switch {
		case isVolatile(cond):
		case cond.Op == expr.Or:
			_, keyed := partition(cond.Args, func(arm *expr.Expr) bool { return !limited && isGate(arm, r.outputs) })
			if len(keyed) > 0 && !slices.ContainsFunc(keyed, func(arm *expr.Expr) bool { return !narrows(cond, o.asKeys(r, conjuncts(arm))...) }) {
				if union := o.eachArm(r, cond.Args, others); union != nil {
					return union
				}
			}
		case isList(cond, r) && narrows(cond, o.asKeys(r, conds[i:i+1])...):
			return o.eachKey(r, cond, others)
		}
	}
	return nil
}

// isGate reports whether a condition can be settled before any row with the given columns is read.
func isGate(cond *expr.Expr, own colSet) bool {
	return !colsOf(cond).meets(own) && !cond.CanFail() && cond.Volatility() == expr.Immutable
}

func isListOrOr(cond *expr.Expr) bool {
	return cond.Op == expr.Or || cond.Op == expr.In || cond.Op == expr.InArray
}

func isList(cond *expr.Expr, r *relation) bool {
	return (cond.Op == expr.In || cond.Op == expr.InArray) && columnOf(r.op.(*rel.Scan), cond.Args[0]) >= 0 &&
		!colsOf(cond.Args[1:]...).meets(r.outputs)
}

// asKeys returns conds with each list as one equality, for estimates.
func (o *optimizer) asKeys(r *relation, conds []*expr.Expr) []*expr.Expr {
	return expr.MapAll(conds, func(c *expr.Expr) *expr.Expr {
		if isList(c, r) {
			return pins([]rel.Col{colOf(c.Args[0])})[0]
		}
		return c
	})
}

// eachKey joins the distinct items of a list to the scan.
func (o *optimizer) eachKey(r *relation, list *expr.Expr, others []*expr.Expr) *relation {
	column, items := list.Args[0], list.Args[1:]
	key := []rel.Col{o.newCol(column.Type, "key")}
	var source any = &rel.Function{Func: elementsOf(column.Type), Args: items, Cols: key}
	if list.Op == expr.In {
		values := &rel.Values{Cols: key}
		for i := range items {
			values.Rows = append(values.Rows, items[i:i+1])
		}
		source = values
	}
	b := blockOf(distinct(newRelation(source, setOf(key...), items), key))
	lookup := filtered(r, append(others, expr.Predicate(expr.Eq, column, key[0].Expr()))...)
	b.add(item{rel: lookup.seal(), opaque: true})
	return b.seal()
}

// eachArm reads the rows of each arm of an OR that no earlier arm has. It returns nil for a long OR that is
// not a list in disguise.
func (o *optimizer) eachArm(r *relation, arms, others []*expr.Expr) *relation {
	const mostArms = 16
	if list := asList(arms, r.outputs); list != nil && isList(list, r) {
		return o.eachKey(r, list, others)
	} else if len(arms) > mostArms {
		return nil
	}
	cols := r.op.(*rel.Scan).Cols
	var branches []branch
	for _, arm := range arms {
		branches = append(branches, branch{filtered(r, append(slices.Clip(others), arm)...).seal(), cols})
		others = append(slices.Clip(others), notTrue(arm))
	}
	return unionAll(cols, branches...)
}

// asList returns a = 1 OR a = 2 as a IN (1, 2), or nil.
func asList(arms []*expr.Expr, own colSet) *expr.Expr {
	list := expr.Predicate(expr.In)
	for i, arm := range arms {
		c, ok := compare(arm, own)
		if !ok || c.op != expr.Eq || i > 0 && !c.own.Equal(list.Args[0]) {
			return nil
		} else if i == 0 {
			list.Args = append(list.Args, c.own)
		}
		list.Args = append(list.Args, c.fixed)
	}
	return list
}
