package httpapi

import (
	"net/http"

	"github.com/freshetdb/freshet/stats"
)

// A report is the engine's stats and the server's own. Its tags work as those of package stats do.
type report struct {
	stats.Stats
	Streams int `json:"streams" metric:"http_streams" help:"Open live streams."`
}

func (s *Server) currentStats() report {
	return report{Stats: s.engine.Stats(), Streams: s.streams.count()}
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) error {
	writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
	return nil
}

func (s *Server) stats(w http.ResponseWriter, _ *http.Request) error {
	writeJSON(w, http.StatusOK, s.currentStats())
	return nil
}

// evict answers with the stats that it leaves.
func (s *Server) evict(w http.ResponseWriter, r *http.Request) error {
	object, err := s.readObject(w, r)
	if err != nil {
		return err
	}
	for name := range object.Members() {
		return badRequest("unknown field %.100q: the body must be {}", name)
	}
	s.engine.Evict()
	return s.stats(w, r)
}
