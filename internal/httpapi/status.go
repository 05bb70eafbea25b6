package httpapi

import "net/http"

type stats struct {
	Version       uint64 `json:"version"`
	Hits          int64  `json:"hits"`
	Misses        int64  `json:"misses"`
	Entries       int64  `json:"entries"`
	Bytes         int64  `json:"bytes"`
	Evictions     int64  `json:"evictions"`
	Budget        int64  `json:"budget"`
	Subscriptions int64  `json:"subscriptions"`
	Streams       int    `json:"streams"`
}

func (s *Server) currentStats() stats {
	now := s.engine.Stats()
	return stats{
		Version: now.Version, Hits: now.Hits, Misses: now.Misses, Entries: now.Entries, Bytes: now.Bytes,
		Evictions: now.Evictions, Budget: now.Budget, Subscriptions: now.Subscriptions, Streams: s.streams.count(),
	}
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
