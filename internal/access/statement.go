package access

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/named"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/jsondoc"
)

// A Request is what a client asks to run: a Name if it has one, or else SQL.
type Request struct {
	SQL, Name string
	// Params is valid JSON or empty: an array, or for a Name also an object.
	Params jsondoc.Text
}

// A Statement is a request that its caller may run, with its claims bound. It is immutable.
type Statement struct {
	caller     *Caller
	sql        string
	definition *named.Definition // nil for SQL
	args       []jsondoc.Text    // by position, or one for each of the definition's parameters
}

func badRequest(format string, args ...any) error {
	return refusal(sqlerr.ProtocolViolation, format, args...)
}

// Resolve is the one way from a client's request to a statement.
func (c *Caller) Resolve(r Request) (*Statement, error) {
	if err := c.CheckExpiry(); err != nil {
		return nil, err
	} else if r.Params == "" || r.Params.Kind() == jsondoc.Null {
		r.Params = "[]"
	}
	if r.Name != "" {
		return c.resolveName(r)
	} else if err := c.RequireOperator("SQL"); err != nil {
		return nil, sqlerr.From(err).WithHint("Other clients call queries and mutations by name.")
	} else if r.Params.Kind() != jsondoc.Array {
		return nil, badRequest(`field "params" must be an array`)
	}
	return &Statement{caller: c, sql: r.SQL, args: slices.Collect(r.Params.Elements())}, nil
}

func (c *Caller) resolveName(r Request) (*Statement, error) {
	d := c.gate.config.Queries.Find(r.Name)
	switch {
	case r.SQL != "":
		return nil, badRequest(`give either "sql" or "name"`)
	case c.client.role == anonymous && (d == nil || !d.Public):
		return nil, errNoToken
	case d == nil:
		return nil, refusal(sqlerr.UndefinedFunction, "there is no query or mutation named %.100q", r.Name)
	}
	args, err := arguments(d, r.Params)
	if err != nil {
		return nil, err
	}
	for i, param := range d.Params {
		var ok bool
		if param.Claim != "" {
			if args[i], ok = c.claim(param.Claim); !ok {
				return nil, refusal(sqlerr.InsufficientPrivilege, "%s needs a token with the claim %q", d.Name, param.Claim)
			}
		} else if args[i] == "" {
			if args[i] = "null"; !param.Optional {
				return nil, badRequest("%s needs the parameter %q", d.Name, param.Name)
			}
		}
	}
	return &Statement{caller: c, sql: d.Statements[0].SQL, definition: d, args: args}, nil
}

// arguments puts what the client gave in the places of the parameters that are not claims.
func arguments(d *named.Definition, given jsondoc.Text) ([]jsondoc.Text, error) {
	args := make([]jsondoc.Text, len(d.Params))
	switch given.Kind() {
	case jsondoc.Array:
		i := 0
		for arg := range given.Elements() {
			for i < len(args) && d.Params[i].Claim != "" {
				i++
			}
			if i == len(args) {
				return nil, badRequest("%s was given too many parameters", d.Name)
			}
			args[i], i = arg, i+1
		}
	case jsondoc.Object:
		for name, arg := range given.Members() {
			i := slices.IndexFunc(d.Params, func(p named.Param) bool { return p.Name == name && p.Claim == "" })
			if i < 0 {
				return nil, badRequest("%s takes no parameter %.100q", d.Name, name)
			} else if args[i] != "" {
				return nil, badRequest("parameter %q is given twice", name)
			}
			args[i] = arg
		}
	default:
		return nil, badRequest(`field "params" must be an object or an array`)
	}
	return args, nil
}

// SQL returns the text that Prepare prepares. It is not for the client's eyes.
func (st *Statement) SQL() string { return st.sql }

// HoldsFor reports whether a refreshed caller would get the same statement, with the same claims.
func (st *Statement) HoldsFor(c *Caller) bool {
	d := st.definition
	if d == nil {
		return c.IsOperator()
	}
	for i, param := range d.Params {
		if param.Claim == "" {
			continue
		}
		if claim, _ := c.claim(param.Claim); claim.Trimmed() != st.args[i].Trimmed() {
			return false
		}
	}
	return d.Public || c.client.role != anonymous
}

// Prepare describes one statement, and converts its parameters to the types that it implies. It is an engine.Source,
// and refuses a mutation.
func (st *Statement) Prepare(session *engine.Session) (*engine.Prepared, value.Row, error) {
	if d := st.definition; d != nil && d.Mutation {
		return nil, nil, refusal(sqlerr.FeatureNotSupported, "%s is a mutation, and not a query", d.Name)
	} else if d != nil {
		return st.prepareNamed(session, d.Statements[0])
	}
	p, err := session.Prepare(st.sql, nil)
	if err != nil {
		return nil, nil, err
	} else if len(st.args) != len(p.Params) {
		return nil, nil, badRequest("statement takes %d parameters, but %d were given", len(p.Params), len(st.args))
	}
	params := make(value.Row, len(p.Params))
	for i, t := range p.Params {
		if params[i], err = Convert(st.args[i], t, session.Zone()); err != nil {
			located := *sqlerr.From(err)
			located.Where = "parameter $" + strconv.Itoa(i+1)
			return nil, nil, &located
		}
	}
	return p, params, nil
}

func (st *Statement) prepareNamed(session *engine.Session, s named.Statement) (*engine.Prepared, value.Row, error) {
	p, err := session.Prepare(s.SQL, nil)
	if err != nil {
		return nil, nil, st.locate(s, err)
	}
	p.Named = true
	params := make(value.Row, len(s.Params))
	for i, declared := range s.Params {
		if params[i], err = Convert(st.args[declared], p.Params[i], session.Zone()); err != nil {
			return nil, nil, st.badArgument(st.definition.Params[declared], err)
		}
	}
	return p, params, nil
}

// locate tells the log which of the file's statements failed.
func (st *Statement) locate(s named.Statement, err error) error {
	return st.caller.gate.config.Queries.Locate(st.definition, s, err)
}

func (st *Statement) badArgument(param named.Param, err error) error {
	if param.Claim != "" {
		return refusal(sqlerr.InsufficientPrivilege, "the token's claim %q has the wrong type for %s", param.Claim, st.definition.Name)
	}
	e := *sqlerr.From(err)
	if e.Where = fmt.Sprintf("parameter %q", param.Name); st.caller.IsOperator() {
		return &e
	}
	return refusal(e.Code, "%s is not valid", e.Where)
}

// isScript reports whether it may be several statements of SQL. One is prepared even if it has no parameters, as only
// that reads without a lock.
func (st *Statement) isScript() bool {
	return st.definition == nil && len(st.args) == 0 && strings.Contains(strings.TrimRight(st.sql, "; \r\n"), ";")
}
