package httpapi

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

var (
	errNoStatement     = sqlerr.New(sqlerr.SyntaxError, `field "sql" has no statement`)
	errOpenTransaction = sqlerr.New(sqlerr.ActiveTransaction, "the request left a transaction open, so it was rolled back").
				WithHint("A transaction cannot span requests. End it with COMMIT, or leave out BEGIN.")
)

func (s *Server) query(w http.ResponseWriter, r *http.Request) error {
	req, err := s.readRequest(w, r)
	if err != nil {
		return err
	}
	defer s.metrics.queried(time.Now())
	result, zone, err := s.run(r.Context(), &req)
	const mostRetries = 3 // for a schema that changes between describing the statement and running it
	for try := 0; try < mostRetries && engine.IsResultChange(err); try++ {
		result, zone, err = s.run(r.Context(), &req)
	}
	if err != nil {
		return err
	}
	return s.answer(w, &result, format{req.asText, zone})
}

// run returns the result of a request's last statement, and the time zone that it ran in.
func (s *Server) run(ctx context.Context, req *request) (result engine.Result, zone *time.Location, err error) {
	session := s.engine.NewSession()
	defer session.Close()
	statements, params, err := req.statements(session)
	if err != nil {
		return result, nil, err
	}
	if len(statements) == 0 || statements[0].Empty() {
		return result, nil, errNoStatement
	}
	for _, p := range statements {
		if result, err = session.Execute(ctx, p, params); err != nil {
			return result, nil, err
		}
	}
	zone = session.Zone()
	committed, err := session.Sync(ctx)
	if err == nil && session.Status() != engine.Idle {
		err = errOpenTransaction
	}
	if result.Version = max(result.Version, committed); result.Version == 0 {
		result.Version = s.engine.Version()
	}
	return result, zone, err
}

// statements prepares what is surely one statement even if it has no parameters, as only that reads without a lock.
func (req *request) statements(session *engine.Session) ([]*engine.Prepared, value.Row, error) {
	if req.params.Len() == 0 && strings.Contains(strings.TrimRight(req.sql, "; \r\n"), ";") {
		statements, err := session.Parse(req.sql)
		return statements, nil, err
	}
	p, params, err := req.prepare(session)
	return []*engine.Prepared{p}, params, err
}

func (s *Server) answer(w http.ResponseWriter, result *engine.Result, f format) error {
	w.Header().Set("Content-Type", jsonType)
	out := newEncoder(f, timedWriter{w, http.NewResponseController(w), s.options.WriteTimeout})
	defer out.release()
	out.open(result.Version)
	out.table(result)
	out.tag(result)
	out.raw("}\n")
	if err := out.flush(); err == nil || !out.sent {
		return err
	}
	panic(http.ErrAbortHandler) // drops the connection, so that half an answer cannot pass for a whole one
}
