package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A writeLock admits one writer. One that sits idle for too long loses it to whoever waits, so no timer runs
// while there is no contention, and nobody is thrown out for being slow alone.
type writeLock struct {
	token    chan struct{} // full while the lock is held
	spinners spinners
	waiting  atomic.Int32
	// idle is the holder while it is between statements. Whoever swaps it out owns the writer.
	idle atomic.Pointer[idleWriter]
}

type idleWriter struct {
	writer *writer
	until  time.Time
}

var (
	errLockTimeout = sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout").
			WithHint("One transaction writes at a time, and another has not ended.")
	errIdleTimeout = sqlerr.New(sqlerr.IdleInTransactionTimeout, "transaction was rolled back due to idle-in-transaction timeout")
)

func (l *writeLock) tryAcquire() bool {
	select {
	case l.token <- struct{}{}:
		return true
	default:
		return false
	}
}

// acquire waits for the lock. A timeout of 0 is for work in the background, which waits as long as it takes and
// throws nobody out.
func (l *writeLock) acquire(ctx, life context.Context, timeout time.Duration) error {
	if l.tryAcquire() {
		return nil
	}
	l.waiting.Add(1)
	defer l.waiting.Add(-1)
	if l.spinners.spin(l.tryAcquire) {
		return nil
	}
	const lookEvery = 20 * time.Millisecond
	look, start := time.NewTicker(lookEvery), time.Now()
	defer look.Stop()
	for {
		select {
		case l.token <- struct{}{}:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-life.Done():
			return ErrClosed
		case now := <-look.C:
			switch holder := l.idle.Load(); {
			case timeout == 0:
			case holder != nil && now.After(holder.until):
				l.revoke(holder)
			case now.Sub(start) >= timeout:
				return errLockTimeout
			}
		}
	}
}

func (l *writeLock) revoke(holder *idleWriter) {
	if holder != nil && l.idle.CompareAndSwap(holder, nil) {
		holder.writer.rollback()
	}
}

// seize takes the lock for good, from an idle holder at once.
func (l *writeLock) seize() {
	for l.revoke(l.idle.Load()); !l.tryAcquire(); l.revoke(l.idle.Load()) {
		time.Sleep(time.Millisecond)
	}
}

func (l *writeLock) release() { <-l.token }
