package httpapi

import (
	"encoding/json"
	"net/http"
	"strings"
)

func (s *Server) refreshSource(w http.ResponseWriter, r *http.Request) error {
	object, err := s.readObject(w, r)
	if err != nil {
		return err
	}
	var request struct {
		Source string `json:"source"`
	}
	decoder := json.NewDecoder(strings.NewReader(string(object)))
	if decoder.DisallowUnknownFields(); decoder.Decode(&request) != nil || request.Source == "" {
		return badRequest(`the body must be {"source": NAME}`)
	}
	if err := s.engine.RefreshSource(request.Source); err != nil {
		return err
	}
	return s.stats(w, r)
}
