package httpapi

import (
	"net/http"
	"time"

	"github.com/freshetdb/freshet/internal/engine"
)

func (s *Server) query(w http.ResponseWriter, r *http.Request) error {
	req, err := s.readRequest(w, r)
	if err != nil {
		return err
	}
	defer s.metrics.queried(time.Now())
	if req.read != (engine.ReadOptions{}) {
		return s.readOne(w, r, &req)
	}
	result, zone, err := req.statement.Run(r.Context(), s.engine)
	if err != nil {
		return err
	}
	return s.answer(w, &result, format{req.asText, zone})
}

func (s *Server) answer(w http.ResponseWriter, result *engine.Result, f format) error {
	return s.respond(w, f, func(out *encoder) { out.result(result) })
}

func (e *encoder) result(result *engine.Result) {
	e.open(result.Version)
	e.table(result)
	e.tag(result)
	e.raw("}")
}

// respond sends the JSON object that encode writes.
func (s *Server) respond(w http.ResponseWriter, f format, encode func(*encoder)) error {
	w.Header().Set("Content-Type", jsonType)
	out := newEncoder(f, timedWriter{w, http.NewResponseController(w), s.options.WriteTimeout})
	defer out.release()
	encode(out)
	out.raw("\n")
	if err := out.flush(); err == nil || !out.sent {
		return err
	}
	panic(http.ErrAbortHandler) // drops the connection, so that half an answer cannot pass for a whole one
}
