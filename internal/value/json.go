package value

import (
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value/jsondoc"
)

// JSON values are stored as a [jsondoc.Text], and have no order.
var JSON = define(Type{
	OID: 114, Name: "json", SQLName: "json", Size: -1, Category: CategoryUser, Exact: true,

	ParseText:    parseJSON,
	ParseBinary:  func(data []byte) (Value, error) { return parseAsText(data, parseJSON) },
	AppendText:   func(dst []byte, v Value, _ *time.Location) []byte { return append(dst, v.Str()...) },
	AppendBinary: func(dst []byte, v Value) []byte { return append(dst, v.Str()...) },
})

// JSONB values are stored as a [jsondoc.Binary].
var JSONB = define(Type{
	OID: 3802, Name: "jsonb", SQLName: "jsonb", Size: -1, Category: CategoryUser,

	ParseText:   parseJSONB,
	ParseBinary: parseBinaryJSONB,
	AppendText: func(dst []byte, v Value, _ *time.Location) []byte {
		return jsondoc.Binary(v.Str()).AppendText(dst)
	},
	AppendBinary: func(dst []byte, v Value) []byte {
		return jsondoc.Binary(v.Str()).AppendText(append(dst, jsonbVersion))
	},
	AppendKey: appendJSONBKey,
})

// jsonbVersion precedes the text in the binary form of jsonb.
const jsonbVersion = 1

func parseJSON(text string, _ *time.Location) (Value, error) {
	if err := jsondoc.Validate(text); err != nil {
		return Null, err
	}
	return String(text), nil
}

func parseJSONB(text string, _ *time.Location) (Value, error) {
	doc, err := jsondoc.Parse(text)
	if err != nil {
		return Null, err
	}
	return String(string(doc)), nil
}

func parseBinaryJSONB(data []byte) (Value, error) {
	if len(data) == 0 || data[0] != jsonbVersion {
		return Null, sqlerr.New(sqlerr.InvalidBinaryRepresentation, "unsupported jsonb version number")
	}
	return parseAsText(data[1:], parseJSONB)
}

// parseAsText checks the encoding of data before it is parsed.
func parseAsText(data []byte, parse func(string, *time.Location) (Value, error)) (Value, error) {
	text, err := Text.ParseBinary(data)
	if err != nil {
		return Null, err
	}
	return parse(text.Str(), nil)
}

// appendJSONBKey writes each node as its kind plus one, and then a scalar's key, or a container's length and
// children. As in PostgreSQL, an empty array at the top level comes before everything else: its key is a zero.
func appendJSONBKey(dst []byte, v Value) []byte {
	doc := jsondoc.Binary(v.Str())
	if doc.Kind() == jsondoc.Array && doc.Len() == 0 {
		return append(dst, 0)
	}
	return appendNodeKey(dst, doc)
}

func appendNodeKey(dst []byte, node jsondoc.Binary) []byte {
	dst = append(dst, byte(node.Kind())+1)
	switch node.Kind() {
	case jsondoc.Null:
	case jsondoc.String:
		dst = AppendStringKey(dst, node.Plain())
	case jsondoc.Number:
		n, _ := Numeric.ParseText(node.Plain(), nil) // jsonb holds only what numeric can
		dst = Numeric.AppendKey(dst, n)
	case jsondoc.Boolean:
		dst = append(dst, node.Plain()[0])
	case jsondoc.Array, jsondoc.Object:
		dst = AppendIntKey(dst, int64(node.Len()))
		for element := range node.Elements() {
			dst = appendNodeKey(dst, element)
		}
		for key, member := range node.Members() {
			dst = appendNodeKey(AppendStringKey(dst, key), member)
		}
	}
	return dst
}
