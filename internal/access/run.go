package access

import (
	"context"
	"errors"
	"time"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

var (
	errNoStatement     = sqlerr.New(sqlerr.SyntaxError, `field "sql" has no statement`)
	errOpenTransaction = sqlerr.New(sqlerr.ActiveTransaction, "the request left a transaction open, so it was rolled back").
				WithHint("A transaction cannot span requests. End it with COMMIT, or leave out BEGIN.")
)

// Run runs the statement as one transaction, within the caller's time. It returns the last result, and the time zone
// that it is to be read in.
func (st *Statement) Run(ctx context.Context, e *engine.Engine) (engine.Result, *time.Location, error) {
	const mostRetries = 3 // for a schema that changes between describing the statement and running it
	for try := 0; ; try++ {
		if result, zone, err := st.runOnce(ctx, e); try == mostRetries || !engine.IsResultChange(err) {
			return result, zone, err
		}
	}
}

func (st *Statement) runOnce(ctx context.Context, e *engine.Engine) (result engine.Result, zone *time.Location, err error) {
	session := e.NewSession()
	defer session.Close()
	if result, err = st.Execute(ctx, session); err != nil {
		return result, nil, err
	}
	zone = session.Zone()
	committed, err := session.Sync(ctx)
	if err == nil && session.Status() != engine.Idle {
		err = errOpenTransaction
	}
	if result.Version = max(result.Version, committed); result.Version == 0 {
		result.Version = e.Version()
	}
	return result, zone, err
}

// Execute runs the statement within a session's transaction, which the caller commits, or closes after an error.
func (st *Statement) Execute(ctx context.Context, session *engine.Session) (engine.Result, error) {
	if err := st.caller.CheckExpiry(); err != nil { // it may have waited since it was resolved
		return engine.Result{}, err
	}
	session.TimeLimit = st.caller.Limits().StatementTime
	if st.definition != nil {
		return st.executeNamed(ctx, session)
	} else if st.isScript() {
		return st.executeScript(ctx, session)
	}
	p, params, err := st.Prepare(session)
	if err != nil {
		return engine.Result{}, err
	} else if p.Empty() {
		return engine.Result{}, errNoStatement
	}
	return session.Execute(ctx, p, params)
}

func (st *Statement) executeScript(ctx context.Context, session *engine.Session) (result engine.Result, err error) {
	statements, err := session.Parse(st.sql)
	if err == nil && len(statements) == 0 {
		err = errNoStatement
	}
	for i := 0; i < len(statements) && err == nil; i++ {
		result, err = session.Execute(ctx, statements[i], nil)
	}
	return result, err
}

func (st *Statement) executeNamed(ctx context.Context, session *engine.Session) (result engine.Result, err error) {
	for _, s := range st.definition.Statements {
		p, params, err := st.prepareNamed(session, s)
		if err != nil {
			return result, err
		}
		if result, err = session.Execute(ctx, p, params); err != nil {
			return result, st.locate(s, err)
		}
	}
	return result, nil
}

// CheckQueries binds each named statement. One that lacks a table or a type is only logged, since the schema is made
// through a running server.
func (g *Gate) CheckQueries(e *engine.Engine) (failures error) {
	file := g.config.Queries
	if file == nil {
		return nil
	}
	session := e.NewSession()
	defer session.Close()
	for _, d := range file.Definitions {
		for _, s := range d.Statements {
			if _, err := session.Prepare(s.SQL, nil); sqlerr.Is(err, sqlerr.UndefinedTable) || sqlerr.Is(err, sqlerr.UndefinedObject) {
				g.config.Logger.Warn("a named statement cannot run yet", "error", file.Locate(d, s, err))
			} else if err != nil {
				failures = errors.Join(failures, file.Locate(d, s, err))
			}
		}
	}
	return failures
}
