package value

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

const containerSpace = " \t\n\r\v\f"

// AppendBounds appends the range of each dimension, as in [1:2][0:3].
func (a Array) AppendBounds(dst []byte) []byte {
	for _, d := range a.Dims {
		dst = fmt.Appendf(dst, "[%d:%d]", d.Lower, d.Upper())
	}
	return dst
}

func appendArrayText(dst []byte, elem *Type, a Array, zone *time.Location) []byte {
	if slices.ContainsFunc(a.Dims, func(d Dimension) bool { return d.Lower != 1 }) {
		dst = append(a.AppendBounds(dst), '=')
	}
	return a.appendNested(dst, "{}", ",", func(dst []byte, v Value) []byte {
		if v.IsNull() {
			return append(dst, "NULL"...)
		}
		start := len(dst)
		dst = elem.AppendText(dst, v, zone)
		text := Borrow(dst[start:])
		if text == "" || strings.EqualFold(text, "NULL") || strings.ContainsAny(text, `{},"\`+containerSpace) {
			return appendQuotedItem(dst[:start], strings.Clone(text), '\\')
		}
		return dst
	})
}

// appendQuotedItem quotes an element or a field. Backslashes are doubled, and quotes follow quoteEscape.
func appendQuotedItem(dst []byte, text string, quoteEscape byte) []byte {
	dst = append(dst, '"')
	for i := range len(text) {
		switch text[i] {
		case '"':
			dst = append(dst, quoteEscape)
		case '\\':
			dst = append(dst, '\\')
		}
		dst = append(dst, text[i])
	}
	return append(dst, '"')
}

// appendNested writes the elements within a pair of brackets for each dimension. The separator goes between
// the items of the outermost. Text can be far longer than what is stored, so past MaxSize it stops, unclosed.
func (a Array) appendNested(dst []byte, brackets, separator string, item func([]byte, Value) []byte) []byte {
	if len(a.Dims) == 0 {
		return append(dst, brackets...)
	}
	rest, limit := a.Elements, len(dst)+MaxSize
	var level func(dims []Dimension, separator string)
	level = func(dims []Dimension, separator string) {
		dst = append(dst, brackets[0])
		for i := range dims[0].Length {
			if len(dst) > limit {
				return
			}
			if i > 0 {
				dst = append(dst, separator...)
			}
			if len(dims) > 1 {
				level(dims[1:], ",")
				continue
			}
			var v Value
			v, rest = rest.Next()
			dst = item(dst, v)
		}
		dst = append(dst, brackets[1])
	}
	level(a.Dims, separator)
	return dst
}

// An arrayParser reads an array literal.
type arrayParser struct {
	text, rest string
	lengths    [MaxDimensions]int // one more than the length at each depth; 0 until it is known
	rank       int                // the depth of the elements; 0 until it is known
	items      []byte             // packed text of the elements
}

// parseArray checks the whole literal before it reads an element, so that errors come in PostgreSQL's order.
func parseArray(text string, elem *Type, zone *time.Location) (Value, error) {
	p := arrayParser{text: text, rest: text}
	dims, err := p.literal()
	if err != nil {
		return Null, err
	}
	var elements []byte
	for v := range Packed(Borrow(p.items)).All() {
		if !v.IsNull() {
			if v, err = elem.ParseText(v.Str(), zone); err != nil {
				return Null, err
			}
		}
		if elements = v.AppendPacked(elements); len(elements) > MaxSize {
			return Null, ErrArrayTooLarge
		}
	}
	return Array{dims, Packed(Borrow(elements))}.Value()
}

func (p *arrayParser) literal() ([]Dimension, error) {
	declared, err := p.bounds()
	if err != nil {
		return nil, err
	}
	if !p.take('{') {
		return nil, p.malformed(`Array value must start with "{" or dimension information.`)
	}
	if err := p.level(1); err != nil {
		return nil, err
	}
	if strings.TrimLeft(p.rest, containerSpace) != "" {
		return nil, p.malformed("Junk after closing right brace.")
	}
	dims := make([]Dimension, p.rank)
	for i := range dims {
		dims[i] = Dimension{1, p.lengths[i] - 1}
	}
	if declared == nil {
		return dims, nil
	}
	if !slices.EqualFunc(declared, dims, func(a, b Dimension) bool { return a.Length == b.Length }) {
		return nil, p.malformed("Specified array dimensions do not match array contents.")
	}
	return declared, nil
}

func (p *arrayParser) malformed(detail string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed array literal: "%s"`, p.text).WithDetail("%s", detail)
}

// take skips white space, and then c if it comes next.
func (p *arrayParser) take(c byte) bool {
	p.rest = strings.TrimLeft(p.rest, containerSpace)
	if p.rest == "" || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

// bounds reads the optional prefix, such as [0:1][3]=.
func (p *arrayParser) bounds() (dims []Dimension, err error) {
	for p.take('[') {
		if len(dims) == MaxDimensions {
			return nil, tooManyDimensions(len(dims) + 1)
		}
		inside, rest, closed := strings.Cut(p.rest, "]")
		lowerText, upperText, ranged := strings.Cut(inside, ":")
		if !ranged {
			lowerText, upperText = "1", inside
		}
		lower, lowerErr := strconv.ParseInt(lowerText, 10, 32)
		upper, upperErr := strconv.ParseInt(upperText, 10, 32)
		if !closed || lowerErr != nil || upperErr != nil {
			return nil, p.malformed(`"[" must introduce explicitly-specified array dimensions.`)
		}
		if upper < lower {
			return nil, sqlerr.New(sqlerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		}
		dims, p.rest = append(dims, Dimension{int(lower), int(upper - lower + 1)}), rest
	}
	if dims != nil && !p.take('=') {
		return nil, p.malformed(`Missing "=" after array dimensions.`)
	}
	return dims, nil
}

const raggedArray = "Multidimensional arrays must have sub-arrays with matching dimensions."

// level reads what follows an opening brace.
func (p *arrayParser) level(depth int) error {
	if depth > MaxDimensions {
		return tooManyDimensions(depth)
	}
	count := 0
	for ; !p.take('}'); count++ {
		if count > 0 && !p.take(',') {
			return p.unexpected()
		}
		var err error
		switch {
		case p.take('{'):
			err = p.level(depth + 1)
		case p.rank != 0 && p.rank != depth:
			err = p.malformed(raggedArray)
		default:
			p.rank, err = depth, p.element()
		}
		if err != nil {
			return err
		}
	}
	if count == 0 && depth == 1 {
		p.rank = 1
	}
	if known := p.lengths[depth-1]; depth > p.rank || known != 0 && known != count+1 {
		return p.malformed(raggedArray)
	}
	p.lengths[depth-1] = count + 1
	return nil
}

func (p *arrayParser) unexpected() error {
	if p.rest == "" {
		return p.malformed("Unexpected end of input.")
	}
	return p.malformed(fmt.Sprintf(`Unexpected "%c" character.`, []rune(p.rest)[0]))
}

func (p *arrayParser) element() error {
	quoted, stops := p.take('"'), `{},"\`
	if quoted {
		stops = `"\`
	}
	var escaped []byte // up to and including the last escaped character
	end := strings.IndexAny(p.rest, stops)
	for ; end >= 0 && end+1 < len(p.rest) && p.rest[end] == '\\'; end = strings.IndexAny(p.rest, stops) {
		escaped, p.rest = append(append(escaped, p.rest[:end]...), p.rest[end+1]), p.rest[end+2:]
	}
	if end < 0 || p.rest[end] == '\\' {
		return p.malformed("Unexpected end of input.")
	}
	tail := p.rest[:end]
	if p.rest = p.rest[end:]; quoted {
		p.rest = p.rest[1:]
	} else {
		tail = strings.TrimRight(tail, containerSpace)
	}
	switch bare := !quoted && escaped == nil; {
	case bare && tail == "":
		return p.unexpected()
	case bare && strings.EqualFold(tail, "NULL"):
		p.items = Null.AppendPacked(p.items)
	default:
		p.items = String(string(escaped) + tail).AppendPacked(p.items)
	}
	return nil
}
