package picture

import (
	"strings"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A Number is a template for numbers, such as FM999,990.00.
type Number struct {
	items []Item

	before, after int // digit positions on each side of the point
	shift         int // digit positions after V, which multiplies by ten for each
	firstZero     int // the position from which leading zeros are written, or -1
	lastZero      int // the number of positions up to the last 0

	point, shifted, fill, roman, scientific bool
	plus, minus, brackets                   bool
	anchored                                bool // S puts the sign beside the digits
	digitsBeforeSign                        int  // where S stands, or -1 if it is after the point
}

var matchNumber = Matcher(strings.Fields(", . 0 9 B C D EEEE FM G L MI PL PR RN SG SP S TH V")...)

// ParseNumber reads a template.
func ParseNumber(template string) (*Number, error) {
	items, err := Split(template, matchNumber)
	if err != nil {
		return nil, err
	}
	n := &Number{items: items, firstZero: -1}
	for _, item := range items {
		if !item.Pattern {
			continue
		}
		pattern := strings.ToUpper(item.Text)
		if conflict := n.conflict(pattern); conflict != "" {
			return nil, sqlerr.New(sqlerr.SyntaxError, "%s", conflict)
		}
		n.note(pattern)
	}
	return n, nil
}

// conflict says why a pattern cannot follow those before it.
func (n *Number) conflict(p string) string {
	floating := n.plus || n.minus
	switch {
	case n.scientific:
		return `"EEEE" must be the last pattern used`
	case (p == "9" || p == "0") && n.brackets:
		return `"` + p + `" must be ahead of "PR"`
	case (p == "." || p == "D") && n.point:
		return "multiple decimal points"
	case (p == "." || p == "D") && n.shifted, p == "V" && n.point:
		return `cannot use "V" and decimal point together`
	case p == "S" && n.anchored:
		return `cannot use "S" twice`
	case p == "S" && (floating || n.brackets):
		return `cannot use "S" and "PL"/"MI"/"SG"/"PR" together`
	case (p == "MI" || p == "PL" || p == "SG") && n.anchored:
		return `cannot use "S" and "` + p + `" together`
	case p == "PR" && (n.anchored || floating):
		return `cannot use "PR" and "S"/"PL"/"MI"/"SG" together`
	case p == "EEEE" && (n.fill || n.anchored || n.brackets || floating || n.roman || n.shifted):
		return `"EEEE" is incompatible with other formats`
	}
	return ""
}

func (n *Number) note(pattern string) {
	switch pattern {
	case "9", "0":
		n.noteDigit(pattern == "0")
	case ".", "D":
		n.point = true
	case "S":
		if n.anchored, n.digitsBeforeSign = true, n.before; n.point {
			n.digitsBeforeSign = -1
		}
	case "MI":
		n.minus = true
	case "PL":
		n.plus = true
	case "SG":
		n.minus, n.plus = true, true
	case "PR":
		n.brackets = true
	case "FM":
		n.fill = true
	case "RN":
		n.roman = true
	case "V":
		n.shifted = true
	case "EEEE":
		n.scientific = true
	}
}

func (n *Number) noteDigit(zero bool) {
	if zero && n.firstZero < 0 && !n.point {
		n.firstZero = n.before
	}
	switch {
	case n.shifted && !zero:
		n.shift++
	case n.point:
		n.after++
	default:
		n.before++
	}
	if zero {
		n.lastZero = n.before + n.after
	}
}
