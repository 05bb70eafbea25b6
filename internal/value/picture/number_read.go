package picture

import (
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// Read returns the number in text, in numeric's text form, and the power of ten by which V divides it. It is as lax
// as to_number: each position takes one character, and ignores one that does not fit.
func (n *Number) Read(text string) (number string, shift int, err error) {
	if n.scientific || n.roman {
		return "", 0, sqlerr.Unsupported(`"EEEE" or "RN" for input`)
	}
	r := numberReader{Number: n, rest: text, sign: ' '}
	for _, item := range n.items {
		if r.rest == "" {
			break
		}
		if item.Pattern {
			r.pattern(strings.ToUpper(item.Text))
		} else {
			r.skip()
		}
	}
	if r.whole > n.before+n.shift && len(strings.TrimLeft(string(r.digits[:r.whole]), "0")) > n.before+n.shift {
		return "", 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow")
	}
	return string(r.sign) + strings.TrimSuffix(string(r.digits), "."), n.shift, nil
}

type numberReader struct {
	*Number
	rest            string
	sign            byte
	digits          []byte
	whole, decimals int
	pastPoint       bool
}

func (r *numberReader) skip() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

func (r *numberReader) atOneOf(set string) bool {
	return r.rest != "" && strings.IndexByte(set, r.rest[0]) >= 0
}

// skipDecoration skips a character that cannot be part of a number.
func (r *numberReader) skipDecoration() {
	if !r.atOneOf("0123456789.,+-") {
		r.skip()
	}
}

func (r *numberReader) takeSign(signs string) bool {
	found := r.atOneOf(signs)
	if found {
		if r.sign = '-'; r.rest[0] == '+' {
			r.sign = '+'
		}
		r.skip()
	}
	return found
}

func (r *numberReader) pattern(p string) {
	switch p {
	case "9", "0", ".", "D":
		r.position(p == "9" || p == "0")
	case ",", "G":
		if !r.fill {
			r.rest = strings.TrimPrefix(r.rest, ",")
		}
	case "L":
		r.skipDecoration()
	case "TH":
		if !r.point {
			r.skipDecoration()
			r.skipDecoration()
		}
	case "MI", "PL", "SG":
		if !r.takeSign(map[string]string{"MI": "-", "PL": "+", "SG": "+-"}[p]) {
			r.skipDecoration()
		}
	}
}

func (r *numberReader) position(forDigit bool) {
	r.rest = strings.TrimPrefix(r.rest, " ")
	if forDigit && r.sign == ' ' && r.whole+r.decimals == 0 && !r.takeSign("+-") && r.brackets {
		r.takeSign("<")
	}
	isDigit, taken := r.atOneOf("0123456789"), true
	switch {
	case isDigit && !r.pastPoint:
		r.whole++
	case isDigit && r.decimals < r.after:
		r.decimals++
	case r.point && !r.pastPoint && r.atOneOf("."):
		r.pastPoint = true
	default:
		taken = false
	}
	wantsSign := r.sign == ' ' && r.whole+r.decimals > 0
	if taken {
		r.digits = append(r.digits, r.rest[0])
	} else if wantsSign && (r.plus || r.minus) && r.takeSign("+-") {
		return
	}
	if r.skip(); taken && wantsSign && r.anchored {
		r.takeSign("+-")
	}
}
