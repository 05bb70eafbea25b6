package freshet_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet"
)

func begin(ctx context.Context, t *testing.T, db *freshet.DB, sql string, options ...freshet.TxOption) *freshet.Tx {
	t.Helper()
	tx, err := db.Begin(ctx, options...)
	noError(t, err)
	noError(t, errorOf(tx.Exec(ctx, sql)))
	return tx
}

const countItems = "SELECT count(*) FROM items"

func TestCommitAndRollback(t *testing.T) {
	db, ctx := openItems(t), t.Context()
	count := newView[int](t, db, countItems)

	tx := begin(ctx, t, db, "DELETE FROM items")
	noError(t, tx.Rollback())
	causedBy(t, tx.Commit(), freshet.ErrTxDone)

	tx = begin(ctx, t, db, "DELETE FROM items WHERE id = 1")
	rows, err := tx.Query(ctx, countItems)
	equal(t, get(t, count), []int{3})
	noError(t, tx.Commit())
	equal(t, column[int](t, rows, err), []int{2})
	equal(t, get(t, count), []int{2})
	equal(t, tx.Version(), db.Stats().Version)
	causedBy(t, tx.Rollback(), freshet.ErrTxDone)
	causedBy(t, errorOf(tx.Exec(ctx, "DELETE FROM items")), freshet.ErrTxDone)

	tx = begin(ctx, t, db, "ROLLBACK")
	causedBy(t, errorOf(tx.Exec(ctx, "DELETE FROM items")), freshet.ErrTxDone)
}

func TestFailedTransaction(t *testing.T) {
	db, ctx := openItems(t), t.Context()
	tx := begin(ctx, t, db, "DELETE FROM items")
	refused(t, errorOf(tx.Exec(ctx, "SELECT $1::int", "x")), "22P02", "$1")
	refused(t, tx.Commit(), "25P02", "rolled back")
	equal(t, query[int](t, db, countItems), []int{3})

	tx = begin(ctx, t, db, "DELETE FROM items WHERE id = 1; SAVEPOINT s")
	refused(t, errorOf(tx.Exec(ctx, "SELECT 1/0")), "22012", "")
	noError(t, errorOf(tx.Exec(ctx, "ROLLBACK TO s")))
	noError(t, tx.Commit())
	equal(t, query[int](t, db, countItems), []int{2})
}

func TestTransactionOptions(t *testing.T) {
	db, ctx := openItems(t), t.Context()
	refused(t, errorOf(db.Begin(ctx, freshet.WithIsolation(9))), "22023", "WithIsolation")
	tx := begin(ctx, t, db, countItems, freshet.ReadOnly())
	refused(t, errorOf(tx.Exec(ctx, "DELETE FROM items")), "25006", "")

	for _, level := range []freshet.Isolation{freshet.RepeatableRead, freshet.Serializable, freshet.ReadCommitted} {
		want := query[int](t, db, countItems)
		tx := begin(ctx, t, db, countItems, freshet.WithIsolation(level))
		exec(t, db, "INSERT INTO items (id, list) SELECT max(id) + 1, 1 FROM items")
		rows, err := tx.Query(ctx, countItems)
		if _, conflict := tx.Exec(ctx, "DELETE FROM items"); level == freshet.ReadCommitted {
			noError(t, conflict)
			want[0]++
		} else {
			refused(t, conflict, "40001", "")
		}
		equal(t, column[int](t, rows, err), want)
		noError(t, tx.Rollback())
	}
}

func TestCancellingRollsBack(t *testing.T) {
	db := openItems(t)
	ctx, cancel := context.WithCancel(t.Context())
	tx := begin(ctx, t, db, "DELETE FROM items")
	cancel()
	equal(t, exec(t, db, "UPDATE items SET rank = 0").RowsAffected, 3) // waits for the lock
	causedBy(t, tx.Commit(), context.Canceled)
}

func TestCancellingStopsTheRunningStatement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openItems(t)
		begin(t.Context(), t, db, "DELETE FROM items")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		tx := begin(ctx, t, db, countItems)
		causedBy(t, errorOf(tx.Exec(t.Context(), "DELETE FROM items")), context.DeadlineExceeded)
	})
}

func TestTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openItems(t, freshet.WithLockTimeout(2*time.Second), freshet.WithIdleTimeout(3*time.Second))
		tx := begin(t.Context(), t, db, "DELETE FROM items")
		refused(t, errorOf(db.Exec(t.Context(), "DELETE FROM items")), "55P03", "")
		equal(t, exec(t, db, "DELETE FROM items").RowsAffected, 3)
		refused(t, tx.Commit(), "25P03", "")
	})
}
