package access

import (
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// ResolveAllKeys is Resolve for a query as a whole, with no arguments. Only the operator may ask, since its keys are
// other clients' arguments and claims. The statement can only be described.
func (c *Caller) ResolveAllKeys(r Request) (*Statement, error) {
	if err := c.RequireOperator("all keys of a query"); err != nil {
		return nil, err
	}
	d := c.gate.config.Queries.Find(r.Name)
	if r.Name == "" || r.SQL != "" || d == nil {
		return c.Resolve(r)
	}
	return &Statement{caller: c, sql: d.Statements[0].SQL, definition: d}, nil
}

// Describe is Prepare without the arguments.
func (st *Statement) Describe(session *engine.Session) (*engine.Prepared, error) {
	d := st.definition
	if d != nil && d.Mutation {
		return nil, refusal(sqlerr.FeatureNotSupported, "%s is a mutation, and not a query", d.Name)
	}
	p, err := session.Prepare(st.sql, nil)
	if err != nil && d != nil {
		err = st.locate(d.Statements[0], err)
	}
	return p, err
}

// ParamNames names the parameters that Describe gives. It is nil for SQL.
func (st *Statement) ParamNames() (names []string) {
	if d := st.definition; d != nil {
		names = []string{}
		for _, declared := range d.Statements[0].Params {
			names = append(names, d.Params[declared].Name)
		}
	}
	return names
}
