// Package sqldriver registers the database/sql driver "freshet".
//
//	db, err := sql.Open("freshet", "data")
//
// The name is a directory, or ":memory:". All connections of one sql.DB share one database. Those that a process
// opens on one directory share it too, and closing the last of them closes it. To set options, or to use views as
// well, call freshet.Open and pass the result to [NewConnector].
//
// Parameters are written $1, $2 and so on, and take all the Go values that the package freshet does. Columns come as
// bool, int64, float64, time.Time, []byte for bytea and JSON, or else PostgreSQL's text form. Errors are
// *freshet.Error. There is no LastInsertId: use RETURNING.
//
// A connection that returns to the pool loses its settings, and any transaction that a BEGIN statement left open.
// Hold a sql.Conn or a sql.Tx for as long as they should last.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"sync"

	"github.com/freshetdb/freshet"
)

func init() { sql.Register("freshet", freshetDriver{}) }

type freshetDriver struct{}

func (freshetDriver) OpenConnector(name string) (driver.Connector, error) {
	return &namedConnector{name: name}, nil
}

// Open returns a connection that holds the database open by itself. database/sql uses OpenConnector instead.
func (freshetDriver) Open(name string) (driver.Conn, error) {
	db, release, err := acquire(name)
	if err != nil {
		return nil, err
	}
	c := newConn(db)
	c.release = release
	return c, nil
}

// NewConnector returns a connector to an open database, for sql.OpenDB. Closing the sql.DB leaves the database open.
func NewConnector(db *freshet.DB) driver.Connector { return borrowingConnector{db} }

type borrowingConnector struct{ db *freshet.DB }

func (c borrowingConnector) Connect(context.Context) (driver.Conn, error) { return newConn(c.db), nil }
func (borrowingConnector) Driver() driver.Driver                          { return freshetDriver{} }

// A namedConnector holds a database open from its first connection until its sql.DB is closed.
type namedConnector struct {
	name string

	mu      sync.Mutex
	db      *freshet.DB
	release func() error
	closed  bool
}

func (*namedConnector) Driver() driver.Driver { return freshetDriver{} }

func (c *namedConnector) Connect(context.Context) (_ driver.Conn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, freshet.ErrClosed
	}
	if c.db == nil {
		if c.db, c.release, err = acquire(c.name); err != nil {
			return nil, err
		}
	}
	return newConn(c.db), nil
}

func (c *namedConnector) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed = true; c.db == nil {
		return nil
	}
	return c.release()
}
