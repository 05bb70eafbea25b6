package httpapi

import (
	"net/http"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/value/jsondoc"
)

func (s *Server) plans(w http.ResponseWriter, _ *http.Request) error {
	writeJSON(w, http.StatusOK, map[string]any{"plans": s.engine.Plans()})
	return nil
}

// evictPlans drops the plans of one statement's shape, or all of them for {}.
func (s *Server) evictPlans(w http.ResponseWriter, r *http.Request) error {
	object, err := s.readObject(w, r)
	if err != nil {
		return err
	}
	evict, given := s.engine.ClearPlans, false
	for name, field := range object.Members() {
		if name != "sql" || given || field.Kind() != jsondoc.String {
			return badRequest(`bad field %.100q: the body must be {} or {"sql": "..."}`, name)
		}
		sql, err := access.TextOf(field)
		if err != nil {
			return err
		}
		evict, given = func() int { return s.engine.EvictPlan(sql) }, true
	}
	writeJSON(w, http.StatusOK, map[string]int{"evicted": evict()})
	return nil
}
