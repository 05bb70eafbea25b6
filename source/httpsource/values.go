package httpsource

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/freshetdb/freshet/source"
)

// A rawRow's values are decoded once their columns' types are known.
type rawRow map[string]json.RawMessage

func (r rawRow) row() source.Row { return mapRow(r, func(raw json.RawMessage) any { return raw }) }

func encodeRow(row source.Row) source.Row { return mapRow(row, encodeValue) }

func mapRow[T any](from map[string]T, convert func(T) any) source.Row {
	if from == nil {
		return nil
	}
	row := make(source.Row, len(from))
	for name, v := range from {
		row[name] = convert(v)
	}
	return row
}

// encodeValue gives PostgreSQL's text form to what JSON has no exact form for.
func encodeValue(v any) any {
	const mostExact = 1 << 53
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = encodeValue(item)
		}
		return list
	case []byte:
		return `\x` + hex.EncodeToString(v)
	case int64:
		if v > mostExact || v < -mostExact {
			return strconv.FormatInt(v, 10)
		}
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return strings.NewReplacer("+", "", "Inf", "Infinity").Replace(strconv.FormatFloat(v, 'g', -1, 64))
		}
	}
	return v
}
