package httpapi

import (
	"context"
	"net/http"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/value/jsondoc"
)

// A viewStream follows a query's statuses or its events. Next belongs to one goroutine, and at first returns at once.
type viewStream struct {
	Next  func(context.Context) (viewAnswer, error)
	Close func()
	// Statement is one of its keys', to ask whether it holds for a refreshed caller.
	Statement *access.Statement
}

// followView starts a stream of "status" or of "events". The caller counts it as a subscription.
func (s *Server) followView(name string, c viewCaller, object jsondoc.Text, envelope ...string) (*viewStream, error) {
	fields := keyFields
	if name == "events" {
		fields = queryFields
	}
	req, err := decodeView(c, object, fields, envelope)
	if err == nil {
		err = req.resolve(s.engine, allKeys)
	}
	if err != nil {
		return nil, err
	} else if name == "events" {
		return req.followEvents()
	}
	watch, err := req.handle.WatchStatus(req.resolved)
	if err != nil {
		return nil, err
	}
	return &viewStream{func(ctx context.Context) (viewAnswer, error) {
		statuses, err := watch.Next(ctx)
		return req.formatted(req.statuses(statuses)), err
	}, watch.Close, req.statement}, nil
}

func (req *viewRequest) followEvents() (*viewStream, error) {
	listener, err := req.handle.Events()
	if err != nil {
		return nil, err
	}
	started := false
	return &viewStream{func(ctx context.Context) (viewAnswer, error) {
		if !started {
			started = true
			return req.events(nil), nil // tells the client that it is listening
		}
		events, err := listener.Next(ctx)
		return req.formatted(req.events(events)), err
	}, listener.Close, req.statement}, nil
}

// streamView returns a route that sends a viewStream as server-sent events of its name.
func (s *Server) streamView(name string) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) (err error) {
		object, err := s.readObject(w, r)
		if err != nil {
			return err
		} else if err := s.streams.add(s.options.MaxStreams); err != nil {
			return err
		}
		st := &stream{server: s, caller: callerOf(r)}
		defer func() {
			if err != nil {
				st.release()
			}
		}()
		if st.unhold, err = st.caller.HoldSubscription(); err != nil {
			return err
		}
		source, err := s.followView(name, viewCaller{Caller: st.caller}, object)
		if err != nil {
			return err
		}
		header := streamHeader(w.Header())
		if st.conn, _, err = http.NewResponseController(w).Hijack(); err != nil {
			source.Close()
			return err
		}
		go st.relay(header, name, source)
		return nil
	}
}

func (st *stream) relay(header, name string, source *viewStream) {
	defer st.release()
	defer source.Close()
	defer st.survive()
	ctx, cancel := context.WithCancel(st.server.life)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = st.conn.Close() })
	if _, err := st.Write([]byte(header)); err != nil {
		return
	}
	go st.watch(cancel)
	valid, stop := st.caller.UntilExpiry(ctx)
	defer stop()
	for {
		answer, err := source.Next(valid)
		if err == nil {
			err = st.caller.CheckExpiry()
		}
		if err != nil {
			if ctx.Err() == nil {
				_ = st.fail("", err, false) // the stream ends either way
			}
			return
		}
		if _, err := st.write(func(out *encoder) {
			out.raw("event: " + name + "\ndata: ")
			answer(out)
		}); err != nil {
			return
		}
	}
}
