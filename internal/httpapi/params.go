package httpapi

import (
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/value/jsondoc"
)

// prepare describes a request's one statement, and converts its parameters to the types that it implies.
func (req *request) prepare(session *engine.Session) (*engine.Prepared, value.Row, error) {
	p, err := session.Prepare(req.sql, nil)
	if err != nil {
		return nil, nil, err
	}
	if given := req.params.Len(); given != len(p.Params) {
		return nil, nil, badRequest("statement takes %d parameters, but %d were given", len(p.Params), given)
	}
	params := make(value.Row, 0, len(p.Params))
	for param := range req.params.Elements() {
		v, err := convert(param, p.Params[len(params)], session.Zone())
		if err != nil {
			located := *sqlerr.From(err)
			located.Where = "parameter $" + strconv.Itoa(len(params)+1)
			return nil, nil, &located
		}
		params = append(params, v)
	}
	return p, params, nil
}

func convert(param jsondoc.Text, t *value.Type, zone *time.Location) (value.Value, error) {
	switch kind := param.Kind(); {
	case kind == jsondoc.Null:
		return value.Null, nil
	case kind == jsondoc.Array && t.Elem != nil:
		depth := value.MaxDimensions
		if isJSON(t.Elem) {
			depth = 1
		}
		literal, err := appendArrayLiteral(nil, param, depth)
		if err != nil {
			return value.Null, err
		}
		return t.ParseText(value.Borrow(literal), zone)
	}
	text, err := textOf(param)
	if err != nil {
		return value.Null, err
	}
	return t.ParseText(text, zone)
}

// textOf returns what a string says, and anything else as it was written, so that a number keeps all its digits.
// The text is a copy, since a cached statement must not keep a whole body alive.
func textOf(v jsondoc.Text) (string, error) {
	if v.Kind() != jsondoc.String {
		return strings.Clone(strings.TrimSpace(string(v))), nil
	}
	if err := v.CheckEscapes(); err != nil {
		return "", err
	}
	return strings.Clone(v.Plain()), nil
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// appendArrayLiteral writes a JSON array as PostgreSQL's literal. Arrays nested past depth are elements.
func appendArrayLiteral(dst []byte, array jsondoc.Text, depth int) (_ []byte, err error) {
	dst = append(dst, '{')
	first := len(dst)
	for element := range array.Elements() {
		if len(dst) > first {
			dst = append(dst, ',')
		}
		switch kind := element.Kind(); {
		case kind == jsondoc.Null:
			dst = append(dst, "NULL"...)
		case kind == jsondoc.Array && depth > 1:
			dst, err = appendArrayLiteral(dst, element, depth-1)
		default:
			var text string
			text, err = textOf(element)
			dst = append(append(append(dst, '"'), elementEscapes.Replace(text)...), '"')
		}
		if err != nil {
			return nil, err
		}
	}
	return append(dst, '}'), nil
}

func isJSON(t *value.Type) bool { return t.Is(value.JSON) || t.Is(value.JSONB) }
