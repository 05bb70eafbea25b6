package freshet

import (
	"context"
	"sync"

	"github.com/freshetdb/freshet/internal/client"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

// An Isolation says what a transaction sees of others' commits.
type Isolation int

// The isolation levels.
const (
	// ReadCommitted, the default, gives each statement the latest commit, and never fails on a conflict.
	ReadCommitted Isolation = iota
	// RepeatableRead reads one snapshot, and fails with SQLSTATE 40001 if it writes after another has committed.
	RepeatableRead
	// Serializable works as RepeatableRead does, which is serializable here since one transaction writes at a time.
	Serializable
)

var isolationNames = map[Isolation]string{
	ReadCommitted: "READ COMMITTED", RepeatableRead: "REPEATABLE READ", Serializable: "SERIALIZABLE",
}

// A TxOption configures [DB.Begin].
type TxOption struct{ apply func(*txModes) }

type txModes struct {
	isolation Isolation
	readOnly  bool
}

// WithIsolation sets a transaction's isolation level.
func WithIsolation(level Isolation) TxOption {
	return TxOption{func(m *txModes) { m.isolation = level }}
}

// ReadOnly makes a transaction refuse writes.
func ReadOnly() TxOption { return TxOption{func(m *txModes) { m.readOnly = true }} }

// ErrTxDone is the error for any use of a transaction that has been committed or rolled back.
var ErrTxDone error = client.ErrTxDone

// A Tx is a transaction. From its first write until it ends, other writes wait for it; reads never do. Views do not
// see its changes until it commits. After an error it can only be rolled back, whole or to a savepoint.
//
// It is safe for concurrent use, and runs one statement at a time.
type Tx struct {
	ctx         context.Context
	stopWaiting func() bool

	mu      sync.Mutex
	session *engine.Session
	ended   error // the answer to any further use
	version uint64
}

// Begin starts a transaction. If ctx ends before it does, it is rolled back.
func (db *DB) Begin(ctx context.Context, options ...TxOption) (*Tx, error) {
	var modes txModes
	for _, o := range options {
		if o.apply != nil {
			o.apply(&modes)
		}
	}
	isolation, ok := isolationNames[modes.isolation]
	if !ok {
		return nil, errInvalid("WithIsolation: %d is not an isolation level", modes.isolation)
	}
	tx := &Tx{ctx: ctx, session: db.engine.NewSession()}
	if err := client.Begin(ctx, tx.session, isolation, modes.readOnly); err != nil {
		return nil, err
	}
	tx.mu.Lock() // ctx may end at once
	defer tx.mu.Unlock()
	tx.stopWaiting = context.AfterFunc(ctx, func() { _ = tx.Rollback() })
	return tx, nil
}

// Exec is like [DB.Exec], within the transaction.
func (tx *Tx) Exec(ctx context.Context, sql string, args ...any) (Result, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return resultOf(tx.run(ctx, sql, args))
}

// Query is like [DB.Query], within the transaction. The rows outlive it.
func (tx *Tx) Query(ctx context.Context, sql string, args ...any) (*Rows, error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	result, err := tx.run(ctx, sql, args)
	if err != nil {
		return nil, err
	}
	return newRows(result, tx.session.Zone()), nil
}

func (tx *Tx) run(ctx context.Context, sql string, args []any) (engine.Result, error) {
	if err := tx.check(); err != nil {
		return engine.Result{}, err
	}
	if done := tx.ctx.Done(); done != nil && done != ctx.Done() {
		either, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		defer context.AfterFunc(tx.ctx, func() { cancel(tx.ctx.Err()) })()
		ctx = either
	}
	result, err := client.Execute(ctx, tx.session, sql, args)
	if err == nil {
		err = client.Finish(ctx, tx.session, &result)
	}
	if tx.session.Status() == engine.Idle { // the SQL had its own COMMIT or ROLLBACK
		tx.end(ErrTxDone)
	}
	return result, err
}

// check returns an error if the transaction has ended, as it does with its context.
func (tx *Tx) check() error {
	if tx.ended == nil && tx.ctx.Err() != nil {
		tx.end(sqlerr.From(tx.ctx.Err()))
	}
	return tx.ended
}

func (tx *Tx) end(answer error) {
	tx.ended = answer
	tx.stopWaiting()
	tx.session.Close()
}

// Commit ends the transaction. If it returns nil, the changes are durable, and every read from then on sees them.
func (tx *Tx) Commit() (err error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.check(); err != nil {
		return err
	}
	defer tx.end(ErrTxDone)
	tx.version, err = client.Commit(tx.ctx, tx.session)
	return err
}

// Rollback ends the transaction and undoes its changes. It is safe to defer: if the transaction has ended, it only
// returns an error that says so.
func (tx *Tx) Rollback() error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.check(); err != nil {
		return err
	}
	tx.end(ErrTxDone)
	return nil
}

// Version returns the version that [Tx.Commit] made. It is 0 until then, and if nothing was written.
func (tx *Tx) Version() uint64 {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.version
}
