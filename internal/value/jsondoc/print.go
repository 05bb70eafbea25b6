package jsondoc

import (
	"fmt"
	"strconv"
	"strings"
)

// AppendString appends s as a JSON string, escaping only what must be.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for i := range len(s) {
		if c := s[i]; c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if j := strings.IndexByte(escapedBytes, c); j >= 0 {
			dst = append(dst, '\\', escapeLetters[j])
		} else {
			dst = fmt.Appendf(dst, `\u%04x`, c)
		}
	}
	return append(dst, '"')
}

// AppendText appends b on one line, with a space after each comma and colon.
func (b Binary) AppendText(dst []byte) []byte {
	p := printer{out: dst}
	p.node(b, 0)
	return p.out
}

// Pretty returns b with a line for each element and member.
func (b Binary) Pretty() (string, error) {
	p := printer{indented: true}
	if p.node(b, 0); len(p.out) > MaxSize {
		return "", errTooLarge
	}
	return string(p.out), nil
}

type printer struct {
	out      []byte
	indented bool
}

func (p *printer) node(b Binary, level int) {
	switch b.Kind() {
	case Null:
		p.out = append(p.out, "null"...)
	case String:
		p.out = AppendString(p.out, b.body())
	case Number:
		p.out = append(p.out, b.body()...)
	case Boolean:
		p.out = strconv.AppendBool(p.out, b == NewBoolean(true))
	case Array:
		p.container(b, "[]", level)
	case Object:
		p.container(b, "{}", level)
	}
}

func (p *printer) container(b Binary, brackets string, level int) {
	p.out = append(p.out, brackets[0])
	for _, _, rest := b.open(); rest != ""; {
		p.newline(level + 1)
		var child Binary
		if b.Kind() == Object {
			child, rest = rest.next()
			p.out = append(AppendString(p.out, child.body()), ": "...)
		}
		child, rest = rest.next()
		if p.node(child, level+1); rest != "" {
			if p.out = append(p.out, ','); !p.indented {
				p.out = append(p.out, ' ')
			}
		}
	}
	p.newline(level)
	p.out = append(p.out, brackets[1])
}

func (p *printer) newline(level int) {
	if p.indented && len(p.out) <= MaxSize {
		p.out = append(append(p.out, '\n'), strings.Repeat("    ", level)...)
	}
}
