package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/value/jsondoc"
)

// No connection owns the pins of plain requests, so they are bounded in number and in time.
const (
	mostLeasedPins = 100_000
	defaultLease   = time.Hour
	longestLease   = 30 * 24 * time.Hour
)

// A viewCaller is a client, and the owner of its pins. If that is nil, the operator's are the server's, and are leased.
type viewCaller struct {
	*access.Caller
	pins *engine.Pins
}

// A viewAnswer writes one JSON object. The work is done by then, so it fails only as its writer does.
type viewAnswer func(*encoder)

// A viewOp is an operation on a query's partial state.
type viewOp struct {
	fields  []string
	without keyless
	run     func(*Server, context.Context, *viewRequest) (viewAnswer, error)
}

var (
	queryFields = []string{"sql", "name", "format"}
	keyFields   = slices.Concat(queryFields, []string{"params", "keys"})
	readFields  = slices.Concat(keyFields, []string{"min_version", "consistency", "min_fill_ratio", "timeout_ms"})

	viewOps = map[string]viewOp{
		"read":     {readFields, oneEmptyKey, (*Server).readKeys},
		"prefetch": {keyFields, oneEmptyKey, (*Server).prefetch},
		"pin":      {slices.Concat(keyFields, []string{"lease_ms"}), oneEmptyKey, (*Server).pin},
		"unpin":    {keyFields, allKeys, (*Server).unpin},
		"evict":    {keyFields, allKeys, (*Server).evictKeys},
		"status":   {keyFields, allKeys, (*Server).keyStatus},
		"keys":     {queryFields, allKeys, (*Server).residentKeys},
		"counts":   {queryFields, allKeys, (*Server).keyCounts},
		"snapshot": {[]string{"queries", "format", "min_version"}, allKeys, (*Server).snapshot},
	}
)

func (s *Server) addViewRoutes() {
	for name := range viewOps {
		path := "/v1/view/" + name
		if name == "snapshot" {
			path = "/v1/snapshot"
		}
		// Each operation asks for the operator where it needs to.
		s.routes[path] = route{http.MethodPost, func(w http.ResponseWriter, r *http.Request) error {
			object, err := s.readObject(w, r)
			if err != nil {
				return err
			}
			answer, err := s.callView(r.Context(), name, viewCaller{Caller: callerOf(r)}, object)
			if err != nil {
				return err
			}
			return s.respond(w, format{}, answer)
		}, anyCaller}
	}
	s.routes["/v1/view/status/live"] = route{http.MethodPost, s.streamView("status"), anyCaller}
	s.routes["/v1/view/events"] = route{http.MethodPost, s.streamView("events"), operatorOnly}
}

// callView runs one of viewOps on a request's object, of which it skips the fields of an envelope.
func (s *Server) callView(ctx context.Context, name string, c viewCaller, object jsondoc.Text, envelope ...string) (viewAnswer, error) {
	op := viewOps[name]
	req, err := decodeView(c, object, op.fields, envelope)
	if err == nil && slices.Contains(op.fields, "sql") {
		err = req.resolve(s.engine, op.without)
	}
	if err == nil {
		err = s.awaitVersion(ctx, req.minVersion)
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := c.LimitTime(ctx)
	defer cancel()
	answer, err := op.run(s, ctx, req)
	if err != nil {
		return nil, err
	}
	return req.formatted(answer), nil
}

func (req *viewRequest) formatted(answer viewAnswer) viewAnswer {
	return func(out *encoder) {
		out.format = format{req.asText, time.UTC}
		answer(out)
	}
}

func (s *Server) readKeys(ctx context.Context, req *viewRequest) (viewAnswer, error) {
	defer s.metrics.queried(time.Now())
	r, err := req.handle.Read(ctx, req.resolved, req.read)
	return func(out *encoder) {
		out.open(r.Version)
		req.summary(out, r)
		out.columns(r.Columns)
		out.raw(`,"results":[`)
		for i := 0; i < len(r.Keys) && out.more(i); i++ {
			req.status(out, i, &r.Keys[i].Status)
			out.boolean(`,"complete":`, r.Keys[i].Complete)
			out.rows(&r.Keys[i].Result)
			out.raw("}")
		}
		out.raw("]}")
	}, err
}

// readOne answers a request to /v1/query that says how to read.
func (s *Server) readOne(w http.ResponseWriter, r *http.Request, plain *request) error {
	req := &viewRequest{request: *plain, caller: viewCaller{Caller: callerOf(r)}}
	if plain.Params != "" && plain.Params.Kind() != jsondoc.Null {
		if err := req.set("params", plain.Params); err != nil {
			return err
		}
	}
	if err := req.resolve(s.engine, oneEmptyKey); err != nil {
		return err
	}
	ctx, cancel := req.caller.LimitTime(r.Context())
	defer cancel()
	reading, err := req.handle.Read(ctx, req.resolved, req.read)
	if err != nil {
		return err
	}
	return s.respond(w, format{req.asText, time.UTC}, func(out *encoder) {
		out.open(reading.Version)
		req.summary(out, reading)
		out.table(&reading.Keys[0].Result)
		out.raw(`,"status":`)
		req.status(out, 0, &reading.Keys[0].Status)
		out.raw("}}")
	})
}

func (s *Server) prefetch(ctx context.Context, req *viewRequest) (viewAnswer, error) {
	if err := req.handle.Prefetch(req.resolved); err != nil {
		return nil, err
	}
	return s.keyStatus(ctx, req)
}

// pinsOf returns the owner of a caller's pins, and how long they last unless the request says.
func (s *Server) pinsOf(c viewCaller) (*engine.Pins, time.Duration, error) {
	if c.pins != nil {
		return c.pins, 0, nil
	}
	return s.pins, defaultLease, c.RequireOperator("pins outside a WebSocket")
}

func (s *Server) pin(ctx context.Context, req *viewRequest) (viewAnswer, error) {
	pins, lease, err := s.pinsOf(req.caller)
	if err != nil {
		return nil, err
	}
	terms := engine.PinTerms{Lease: cmp.Or(req.lease, lease)}
	if req.caller.pins != nil {
		terms.Hold = req.caller.HoldSubscription
	}
	if err := pins.Pin(ctx, req.handle, req.resolved, terms); err != nil {
		return nil, err
	}
	return s.keyStatus(ctx, req)
}

func (s *Server) unpin(_ context.Context, req *viewRequest) (viewAnswer, error) {
	pins, _, err := s.pinsOf(req.caller)
	if err != nil {
		return nil, err
	} else if req.keys == nil {
		return counted("unpinned", pins.UnpinAll(req.handle)), nil
	}
	n, err := pins.Unpin(req.handle, req.resolved)
	return counted("unpinned", n), err
}

func (s *Server) evictKeys(_ context.Context, req *viewRequest) (viewAnswer, error) {
	if err := req.caller.RequireOperator("eviction"); err != nil {
		return nil, err
	} else if req.keys == nil {
		n, err := req.handle.EvictAll()
		return counted("evicted", n), err
	}
	n, err := req.handle.Evict(req.resolved)
	return counted("evicted", n), err
}

func counted(name string, n int) viewAnswer {
	return func(out *encoder) {
		out.number(`{"`+name+`":`, int64(n))
		out.raw("}")
	}
}

func (s *Server) keyStatus(_ context.Context, req *viewRequest) (viewAnswer, error) {
	statuses, err := req.handle.Status(req.resolved)
	return req.statuses(statuses), err
}

func (s *Server) residentKeys(_ context.Context, req *viewRequest) (viewAnswer, error) {
	keys, err := req.handle.ResidentKeys()
	return func(out *encoder) {
		out.raw(`{"keys":[`)
		for i := 0; i < len(keys) && out.more(i); i++ {
			req.args(out, keys[i])
		}
		out.raw("]}")
	}, err
}

func (s *Server) keyCounts(ctx context.Context, req *viewRequest) (viewAnswer, error) {
	c, err := req.handle.Counts(ctx)
	return func(out *encoder) {
		out.number(`{"materialized":`, c.Materialized)
		out.number(`,"filling":`, c.Filling)
		out.number(`,"errors":`, c.Errors)
		out.number(`,"holes":`, c.Holes)
		out.number(`,"estimated_keys":`, c.EstimatedKeys)
		out.ratio(`,"fill_ratio":`, c.FillRatio)
		out.raw("}")
	}, err
}
