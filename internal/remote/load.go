package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/source"
)

// A refusal is a failure that another attempt would repeat, and that shows the source to be up.
type refusal struct{ error }

func (r refusal) Unwrap() error        { return r.error }
func (r refusal) Is(target error) bool { return target == source.ErrRefused }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// load answers a batch, unless ctx ends because nothing waits for it.
func (s *Source) load(ctx context.Context, b *batch) {
	for attempt := 1; ; attempt++ {
		isTrial, err := s.breaker.admit(ctx)
		if err == nil {
			var replies []flow.Reply
			if replies, err = s.attempt(ctx, b, isTrial); err == nil {
				s.deliver(replies)
				return
			}
			// One key's rows can spoil a reply, and must not fail the keys that happened to go with it.
			if _, spoiled := errors.AsType[refusal](err); spoiled && len(b.loads) > 1 {
				for half := range slices.Chunk(b.loads, (len(b.loads)+1)/2) {
					if ctx.Err() == nil {
						s.batches.Add(1)
						s.load(ctx, &batch{kind: b.kind, loads: half, least: b.least})
					}
				}
				return
			}
			if attempt < s.config.Attempts && ctx.Err() == nil && !errors.Is(err, source.ErrRefused) && sleep(ctx, s.backoff(attempt)) {
				continue
			}
			err = s.describe(b, err)
		}
		if ctx.Err() == nil {
			s.fail(b.loads, err)
		}
		return
	}
}

func (s *Source) describe(b *batch, err error) error {
	return sqlerr.New(sqlerr.FDWError, "source %q cannot load %q: %v", s.name, b.loads[0].Table.Name.Object, err)
}

func (s *Source) attempt(parent context.Context, b *batch, isTrial bool) ([]flow.Reply, error) {
	ctx, cancel := context.WithTimeout(parent, s.config.Timeout)
	defer cancel()
	began := time.Now()
	got, err := isolate(ctx, func() (*fetched, error) { return s.fetch(ctx, b) })
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("no reply within %v", s.config.Timeout)
	} else if err == nil {
		err = s.feed.align(ctx, got.oldest, got.newest, b.least)
	}
	o := answered
	if parent.Err() != nil {
		o = abandoned
	} else if s.latency.Record(time.Since(began)); err != nil && !errors.Is(err, source.ErrRefused) {
		o = unanswered
	}
	if s.breaker.report(isTrial, o, err); err != nil {
		return nil, err
	}
	return got.replies, nil
}

// isolate runs a source's code, which may panic or ignore its context.
func isolate[T any](ctx context.Context, call func() (T, error)) (zero T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		err := errors.New("its goroutine exited")
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("it panicked: %v", r)
			}
			done <- err
		}()
		result, err = call()
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return zero, ctx.Err()
	}
}

func (s *Source) deliver(replies []flow.Reply) {
	replies = slices.DeleteFunc(replies, func(r flow.Reply) bool {
		tooMany := r.Load.Offset+len(r.Rows) > s.config.MaxRows
		if s.rows.Add(int64(len(r.Rows))); tooMany {
			s.fail([]*flow.Load{r.Load}, sqlerr.New(sqlerr.ProgramLimitExceeded, "a subset of %q has more rows than source %q may load, %d",
				r.Load.Table.Name.Object, s.name, s.config.MaxRows).WithHint("Narrow the query, or raise the limit."))
		}
		return tooMany
	})
	// Most replies only end fills, and need no version.
	deliverAll := func(g *flow.Graph, mayRevise bool) {
		replies = slices.DeleteFunc(replies, func(r flow.Reply) bool {
			if r.Streaming = s.feed.streaming(); !mayRevise && g.Revises(r) {
				return false
			}
			r.Load.Note = nil
			g.Deliver(r, mayRevise)
			return true
		})
	}
	if s.host.Step(func(g *flow.Graph) { deliverAll(g, false) }); len(replies) == 0 {
		return
	}
	if err := s.host.Commit(func(g *flow.Graph) { deliverAll(g, true) }); err != nil {
		for _, r := range replies {
			s.fail([]*flow.Load{r.Load}, err)
		}
	}
}

// fail gives loads up, until a backoff has passed and the breaker may let them through.
func (s *Source) fail(loads []*flow.Load, cause error) {
	failures := 0
	for _, l := range loads {
		failures = max(failures, l.Failures)
	}
	wait := max(s.backoff(s.config.Attempts+failures), s.breaker.remaining())
	due := time.Now().Add(wait)
	if s.retryAt.Store(&due); failures == 0 && !sqlerr.Is(cause, sqlerr.FDWUnableToEstablishConnection) {
		s.logger.Warn("a load has failed", "error", cause)
	}
	s.failed.Add(int64(len(loads)))
	s.host.Step(func(g *flow.Graph) {
		for _, l := range loads {
			l.Note = nil
			g.Fail(l, cause)
		}
	})
	time.AfterFunc(wait, func() {
		s.host.Step(func(g *flow.Graph) {
			for _, l := range loads {
				g.Retry(l)
			}
		})
	})
}
