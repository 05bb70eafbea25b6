package convert

import (
	"reflect"
	"time"

	"github.com/freshetdb/freshet/internal/value"
)

// Value converts one Go value, as Params does.
func Value(t *value.Type, arg any, zone *time.Location) (value.Value, error) {
	if v, ok := common(t, arg, zone); ok {
		return v, nil
	}
	return encoder{zone: zone}.encode(t, reflect.ValueOf(arg))
}
