package builtin

import (
	"regexp"
	"slices"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
)

var (
	jsonPathFunction   = regexp.MustCompile(`^jsonb_path_(exists|match|query|query_array|query_first)(_tz)?$`)
	jsonRecordFunction = regexp.MustCompile(`^jsonb?_populate_record(set)?$`)
)

// unsupportedJSONCall refuses by name a function or an operator that PostgreSQL has, or returns nil.
func unsupportedJSONCall(name string, given []*value.Type) error {
	switch {
	case jsonPathFunction.MatchString(name), (name == "@?" || name == "@@") && slices.ContainsFunc(given, value.JSONB.Is):
		return sqlerr.Unsupported("jsonpath (%s)", name)
	case jsonRecordFunction.MatchString(name):
		return sqlerr.Unsupported("function %s", name)
	}
	return nil
}
