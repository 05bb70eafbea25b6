package picture

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// FormatDecimal formats an integer or a numeric, given in its text form.
func (n *Number) FormatDecimal(text string) string {
	digits, negative := strings.CutPrefix(text, "-")
	finite := digits[0] <= '9'
	switch {
	case n.scientific && !finite:
		return n.scientificOverflow()
	case n.scientific:
		return spaceForSign(negative) + scientific(digits, n.after)
	case n.roman:
		f, _ := strconv.ParseFloat(text, 64) // out of range is infinite, and has no numeral either
		return n.formatRoman(math.Round(f))
	case finite:
		digits = shiftAndRound(digits, n.shift, n.after)
		negative = negative && strings.Trim(digits, "0.") != ""
	}
	return n.layOut(digits, negative, n.after)
}

// FormatFloat formats a float of 32 or 64 bits, and shows no more decimals than its significant digits allow.
func (n *Number) FormatFloat(f float64, bits int) string {
	finite := !math.IsNaN(f) && !math.IsInf(f, 0)
	switch {
	case n.scientific && !finite:
		return n.scientificOverflow()
	case n.scientific:
		return spaceForSign(math.Signbit(f)) + strconv.FormatFloat(math.Abs(f), 'e', n.after, 64)
	case n.roman:
		return n.formatRoman(math.RoundToEven(f))
	}
	significant := 15
	if f *= math.Pow10(n.shift); bits == 32 {
		f, significant = float64(float32(f)), 6
	}
	spell := func(decimals int) string {
		if math.IsInf(f, 0) {
			return "Infinity"
		}
		return strconv.FormatFloat(math.Abs(f), 'f', decimals, 64)
	}
	after := max(0, min(n.after, significant-len(spell(0))))
	return n.layOut(spell(after), math.Signbit(f) && !math.IsNaN(f), after)
}

func spaceForSign(negative bool) string {
	if negative {
		return "-"
	}
	return " "
}

func (n *Number) scientificOverflow() string {
	return " " + strings.Repeat("#", n.before) + "." + strings.Repeat("#", n.after+len("e+00"))
}

// shiftAndRound multiplies unsigned decimal digits by a power of ten, and rounds halves up.
func shiftAndRound(digits string, shift, decimals int) string {
	whole, fraction, _ := strings.Cut(digits, ".")
	kept := []byte("0" + whole + fraction + strings.Repeat("0", shift+decimals+1))
	end := 1 + len(whole) + shift + decimals
	for i, carry := end-1, kept[end] >= '5'; carry; i-- {
		if kept[i]++; kept[i] <= '9' {
			break
		}
		kept[i] = '0'
	}
	whole, fraction = string(kept[:end-decimals]), string(kept[end-decimals:end])
	whole = strings.TrimLeft(whole[:len(whole)-1], "0") + whole[len(whole)-1:]
	if decimals == 0 {
		return whole
	}
	return whole + "." + fraction
}

func scientific(digits string, decimals int) string {
	whole, fraction, _ := strings.Cut(digits, ".")
	significant := strings.TrimLeft(whole+fraction, "0")
	exponent := len(significant) - len(fraction) - 1
	if significant == "" {
		significant, exponent = "0", 0
	}
	return fmt.Sprintf("%se%+03d", shiftAndRound(significant[:1]+"."+significant[1:], 0, decimals), exponent)
}

func (n *Number) formatRoman(f float64) string {
	numeral := Roman(0)
	if f >= 1 && f < math.MaxInt32 {
		numeral = Roman(int64(f))
	}
	return (&layout{Number: n, digits: numeral}).write()
}

// A layout is one number on its way into a template. The positions of the template, the point among them, take first
// the padding and then one byte each of digits.
type layout struct {
	*Number
	out      []byte
	digits   string
	negative bool
	decimals int

	padding  int
	last     int // in fill mode, the last byte of digits that must be written; otherwise -1
	position int
	next     int  // in digits
	begun    bool // the last position held a digit, so a separator may follow
	signed   bool // nothing more is needed before the digits
}

func (n *Number) layOut(digits string, negative bool, decimals int) string {
	l := layout{Number: n, digits: digits, negative: negative, decimals: decimals, last: -1}
	whole, _, _ := strings.Cut(digits, ".")
	if l.padding = n.before + n.shift - len(whole); l.padding < 0 {
		l.padding, l.digits = 0, strings.Repeat("#", n.before+n.shift)+"."+strings.Repeat("#", decimals)
	}
	if n.fill && n.point && strings.Contains(l.digits, ".") {
		l.last = max(len(strings.TrimRight(l.digits, "0"))-1, min(len(l.digits)-1, n.lastZero-l.padding))
	}
	l.signed = n.minus || !n.plus && n.fill && !negative && !n.anchored
	return l.write()
}

func (l *layout) write() string {
	for _, item := range l.items {
		if !item.Pattern {
			l.out = append(l.out, item.Text...)
		} else if !l.writePattern(item.Text) {
			break
		}
	}
	return string(l.out)
}

// writePattern returns false if the digits have run out, which ends the text.
func (l *layout) writePattern(pattern string) bool {
	switch p := strings.ToUpper(pattern); p {
	case "9", "0", ".", "D":
		return l.roman || l.writePosition(p == "0")
	case ",", "G":
		l.writeOrPad(l.begun, ',')
	case "L":
		l.out = append(l.out, ' ')
	case "MI":
		l.writeOrPad(l.negative, '-')
	case "PL":
		l.writeOrPad(!l.negative, '+')
	case "SG":
		l.writeSign('+', '-')
	case "RN":
		if !l.fill {
			l.out = append(l.out, strings.Repeat(" ", max(0, romanWidth-len(l.digits)))...)
		}
		l.out = append(l.out, InCaseOf(pattern, l.digits)...)
	case "TH":
		if !l.roman && !l.negative && !l.point && '0' <= l.digits[0] && l.digits[0] <= '9' {
			l.out = append(l.out, InCaseOf(pattern, Ordinal(l.digits))...)
		}
	}
	return true
}

func (l *layout) writeOrPad(show bool, c byte) {
	if show {
		l.out = append(l.out, c)
	} else if !l.fill {
		l.out = append(l.out, ' ')
	}
}

func (l *layout) writeSign(positive, negative byte) {
	if l.negative {
		positive = negative
	}
	l.out = append(l.out, positive)
}

func (l *layout) writePosition(zero bool) bool {
	zeroPadded := l.firstZero >= 0 && l.position >= l.firstZero
	// The 0 of 0.5 is left out, unless fill mode would leave nothing but the point.
	bareZero := l.firstZero < 0 && l.next == 0 && l.digits[0] == '0' && l.decimals > 0
	onlyPoint := l.last >= 0 && l.digits[l.last] == '.'
	if !l.signed && (l.position >= l.padding || zeroPadded) && (!bareZero || onlyPoint) {
		l.writeLeadingSign()
	}
	l.begun = false
	switch {
	case l.position < l.padding:
		l.begun = zeroPadded
		l.writeOrPad(zeroPadded, '0')
	case l.last >= 0 && l.next > l.last && !zero:
	case l.next >= len(l.digits):
		return false
	case bareZero:
		l.writeOrPad(onlyPoint, '0')
	default:
		l.out, l.begun = append(l.out, l.digits[l.next]), l.digits[l.next] != '.'
	}
	if l.position >= l.padding {
		l.next++
	}
	if l.position++; l.position == l.positions() && l.next != l.last {
		l.writeTrailingSign()
	}
	return true
}

func (l *layout) positions() int {
	count := l.before + l.shift + l.decimals
	if l.point {
		count++
	}
	return count
}

// signLeads reports whether S comes before a digit of the whole part.
func (l *layout) signLeads() bool {
	return l.digitsBeforeSign >= 0 && (l.digitsBeforeSign != l.before+l.shift)
}

func (l *layout) writeLeadingSign() {
	l.signed = true
	switch {
	case l.anchored && l.signLeads():
		l.writeSign('+', '-')
	case l.anchored:
	case l.brackets:
		l.writeOrPad(l.negative, '<')
	default:
		l.writeOrPad(l.negative, '-')
	}
}

func (l *layout) writeTrailingSign() {
	if l.brackets {
		l.writeOrPad(l.negative, '>')
	} else if l.anchored && !l.signLeads() {
		l.writeSign('+', '-')
	}
}
