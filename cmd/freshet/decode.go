package main

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/bytesize"
)

// A byteSize is written in a file as a size is in a flag.
type byteSize int64

// decodeSettings is a strict json.Unmarshal. It refuses a name that is unknown, in another case or repeated, and
// gives the path of whatever it refuses. A time.Duration is written as in a flag.
func decodeSettings(text []byte, into any) error {
	var whole json.RawMessage
	if err := json.Unmarshal(text, &whole); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
		}
		return err
	}
	return decodeSetting("", whole, reflect.ValueOf(into).Elem())
}

func decodeSetting(path string, text json.RawMessage, v reflect.Value) (err error) {
	switch target := v.Addr().Interface().(type) {
	case *time.Duration:
		*target, err = parseDuration(strings.Trim(string(text), `"`))
	case *byteSize:
		*(*int64)(target), err = bytesize.Parse(strings.Trim(string(text), `"`))
	case json.Unmarshaler, encoding.TextUnmarshaler:
		err = json.Unmarshal(text, target)
	default:
		switch kind := v.Kind(); {
		case kind == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			return decodeSetting(path, text, v.Elem())
		case (kind == reflect.Struct || kind == reflect.Map) && text[0] == '{':
			return decodeMembers(path, text, v)
		case kind == reflect.Slice && text[0] == '[':
			return decodeElements(path, text, v)
		case path == "" || json.Unmarshal(text, target) != nil:
			err = errors.New("want " + cmp.Or(kindNames[kind], "a whole number in range"))
		}
	}
	if err != nil {
		return fmt.Errorf("%s: invalid value %.100s: %w", cmp.Or(path, "the file"), text, err)
	}
	return nil
}

var kindNames = map[reflect.Kind]string{
	reflect.Struct: "an object", reflect.Map: "an object", reflect.Slice: "an array",
	reflect.String: "a string", reflect.Bool: "true or false", reflect.Float64: "a number",
}

func decodeElements(path string, array json.RawMessage, v reflect.Value) error {
	var elements []json.RawMessage
	err := json.Unmarshal(array, &elements)
	v.Set(reflect.MakeSlice(v.Type(), len(elements), len(elements)))
	for i, text := range elements {
		err = errors.Join(err, decodeSetting(fmt.Sprintf("%s[%d]", path, i), text, v.Index(i)))
	}
	return err
}

func decodeMembers(path string, object json.RawMessage, v reflect.Value) error {
	fields := map[string]reflect.Value{}
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	} else {
		for _, f := range reflect.VisibleFields(v.Type()) {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
				fields[name] = v.FieldByIndex(f.Index)
			}
		}
	}
	members, seen := json.NewDecoder(bytes.NewReader(object)), map[string]bool{}
	_, err := members.Token()
	for err == nil && members.More() {
		token, _ := members.Token() // the text is known to be valid
		var text json.RawMessage
		if err := members.Decode(&text); err != nil {
			return err
		}
		name := token.(string)
		at := strings.TrimPrefix(path+"."+name, ".")
		switch field, known := fields[name]; {
		case seen[name]:
			err = fmt.Errorf("%s is given twice", at)
		case name == "":
			err = fmt.Errorf("%s has a member with no name", cmp.Or(path, "the file"))
		case v.Kind() == reflect.Map:
			member := reflect.New(v.Type().Elem()).Elem()
			err = decodeSetting(at, text, member)
			v.SetMapIndex(reflect.ValueOf(name).Convert(v.Type().Key()), member)
		case known:
			err = decodeSetting(at, text, field)
		default:
			err = fmt.Errorf("unknown field %s: want one of %s", at, strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
		}
		seen[name] = true
	}
	return err
}
