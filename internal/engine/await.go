package engine

import (
	"context"

	"github.com/freshetdb/freshet/internal/flow"
)

// await works on fills until a pinned entry has a result, and sleeps while there is no work to do.
func (e *Engine) await(ctx context.Context, c *compiled, entry *flow.Entry) (r *flow.Result, version uint64, err error) {
	for r == nil && err == nil {
		var settled, altered, starving <-chan struct{}
		e.fillStep(func() {
			if e.closed() {
				err = ErrClosed
				return
			}
			if r, _ = entry.Peek(); r == nil && entry.Err() == nil && e.graph.Busy() {
				e.graph.Work()
			}
			r, version = entry.Peek()
			if err = entry.Err(); err == nil && e.altered.Load() > c.schema.since {
				err = flow.ErrStale
			}
			if r == nil && err == nil && e.graph.Starved(entry) {
				err = errNoEntry
			} else if r == nil && err == nil && !e.graph.Busy() {
				settled, altered, starving = e.graph.Settled(entry), e.schemas.next(), e.sources.starving.next()
			}
		})
		if settled != nil {
			select {
			case <-settled:
			case <-altered:
			case <-starving:
			case <-ctx.Done():
			case <-e.life.Done():
			}
		}
		if r == nil && err == nil {
			err = context.Cause(ctx)
		}
	}
	return r, version, err
}
