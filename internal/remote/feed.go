package remote

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/source"
)

// A feed is how far a source's changes have been followed, over all its streams.
//
// Replies that have positions are held to it. One that is ahead waits for the stream, so that no push can take its
// rows back. While there is no stream it cannot, and the stream that resumes holds its changes until they are as new.
type feed struct {
	source  *Source
	watches bool
	started chan struct{} // closed once the first stream has started or failed
	start   func()
	broken  atomic.Bool // changes may be missing

	mu        sync.Mutex
	connected bool
	position  uint64        // of the last change applied
	ahead     uint64        // of the newest reply that did not wait
	moved     chan struct{} // closed when any of these changes
}

func (f *feed) init(s *Source) {
	_, f.watches = s.driver.(source.Watcher)
	f.source, f.started, f.moved = s, make(chan struct{}), make(chan struct{})
	f.start = sync.OnceFunc(func() { close(f.started) })
	f.broken.Store(f.watches)
}

// awaitStart holds the first loads back, since the stream's start would invalidate them.
func (f *feed) awaitStart(ctx context.Context) {
	if f.watches {
		select {
		case <-f.started:
		case <-time.After(f.source.config.Timeout):
		case <-ctx.Done():
		}
	}
}

func (f *feed) streaming() bool { return f.watches && !f.broken.Load() }

func (f *feed) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	close(f.moved)
	f.moved = make(chan struct{})
	if broken := !f.connected || f.position < f.ahead; f.broken.Swap(broken) != broken {
		f.source.host.StalenessChanged()
	}
}

func (f *feed) positions() (applied, ahead uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.position, f.ahead
}

// reached returns the newest position that readers may have seen.
func (f *feed) reached() uint64 {
	applied, ahead := f.positions()
	return max(applied, ahead)
}

// align returns once a reply, whose pages lie between two positions, may be delivered.
func (f *feed) align(ctx context.Context, oldest, newest, least uint64) error {
	if !f.watches || newest == 0 {
		return nil
	} else if oldest != 0 && oldest < least {
		return fmt.Errorf("the reply is as of position %d, but %d has been seen", oldest, least)
	}
	for {
		f.mu.Lock()
		if !f.connected {
			f.ahead = max(f.ahead, newest)
		}
		moved, waits, position := f.moved, f.connected && f.position < newest, f.position
		f.mu.Unlock()
		if !waits {
			return nil
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return fmt.Errorf("the reply is as of position %d, but the stream of changes stays at %d", newest, position)
		}
	}
}

// follow keeps a stream going.
func (s *Source) follow(ctx context.Context, watcher source.Watcher) {
	for failures := 1; ; failures++ {
		st, began := &stream{Source: s}, time.Now()
		life, cancel := context.WithCancel(ctx)
		_, err := isolate(life, func() (struct{}, error) { return struct{}{}, watcher.Watch(life, st) })
		cancel()
		if st.end() && time.Since(began) > s.config.MaxBackoff {
			failures = 1
		}
		if ctx.Err() != nil {
			return
		}
		s.logger.Warn("a source's stream of changes has ended", "error", err)
		if !sleep(ctx, s.backoff(failures)) {
			return
		}
	}
}
