package sqldriver

import (
	"context"
	"database/sql/driver"

	"github.com/freshetdb/freshet/internal/client"
	"github.com/freshetdb/freshet/internal/engine"
)

type stmt struct {
	conn      *conn
	statement *client.Statement
	params    int
}

var _ interface {
	driver.StmtExecContext
	driver.StmtQueryContext
} = (*stmt)(nil)

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	statement, params, err := client.Prepare(c.session, query)
	if err != nil {
		return nil, err
	}
	return &stmt{c, statement, params}, nil
}

func (c *conn) PrepareContext(_ context.Context, query string) (driver.Stmt, error) {
	return c.Prepare(query) // it waits for nothing
}

func (*stmt) Close() error    { return nil }
func (s *stmt) NumInput() int { return s.params }

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return affected(s.run(ctx, values(args)))
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.rows(s.run(ctx, values(args)))
}

func (s *stmt) Exec(args []driver.Value) (driver.Result, error) {
	return affected(s.runPlain(args))
}

func (s *stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.conn.rows(s.runPlain(args))
}

func (s *stmt) runPlain(plain []driver.Value) (engine.Result, error) {
	args := make([]any, len(plain))
	for i, arg := range plain {
		args[i] = arg
	}
	return s.run(context.Background(), args)
}

func (s *stmt) run(ctx context.Context, args []any) (engine.Result, error) {
	result, err := s.statement.Execute(ctx, s.conn.session, args)
	if err == nil {
		err = client.Finish(ctx, s.conn.session, &result)
	}
	return result, err
}
