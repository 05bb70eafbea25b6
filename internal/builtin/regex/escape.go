package regex

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

var (
	errEscape  = invalid(`invalid escape \ sequence`)
	errBracket = invalid("brackets [] not balanced")
	errRange   = invalid("invalid character range")

	classEscapes = map[rune]string{
		'd': "[:digit:]", 's': "[:space:]", 'w': "[:word:]", 'D': "[:^digit:]", 'S': "[:^space:]", 'W': "[:^word:]",
	}
	characterEscapes = map[rune]rune{
		'a': '\a', 'b': '\b', 'B': '\\', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v',
	}
	constraintEscapes = map[rune]string{'A': `\A`, 'Z': `\z`, 'y': `\b`, 'Y': `\B`}
	classNames        = strings.Fields("alnum alpha ascii blank cntrl digit graph lower print punct space upper " +
		"word xdigit")

	startsWithWord = regexp.MustCompile(`^(\w|\\[wd])($|[^*?{])`)
)

// escape translates what follows a backslash outside brackets.
func (t *translator) escape() error {
	if t.rest == "" {
		return errEscape
	}
	switch c := t.next(); {
	case c == 'd' || c == 'w':
		t.emit("["+classEscapes[c]+"]", wordAtom)
	case classEscapes[c] != "":
		t.emit("["+classEscapes[c]+"]", atom)
	case constraintEscapes[c] != "":
		t.constraint(constraintEscapes[c])
	case c == 'm' || c == 'M':
		return t.wordEdge(c == 'm')
	case '1' <= c && c <= '9' && int(c-'0') <= t.groups:
		return sqlerr.Unsupported("a back reference in a regular expression")
	default:
		c, err := t.escapedCharacter(c)
		t.character(c)
		return err
	}
	return nil
}

// wordEdge translates the start or the end of a word. Go has only the boundary, which is the same thing next to
// a word character.
func (t *translator) wordEdge(start bool) error {
	if start && startsWithWord.MatchString(t.rest) || !start && (t.last == wordAtom || t.last == repeatedWord) {
		t.constraint(`\b`)
		return nil
	}
	return sqlerr.Unsupported(`\m or \M that is not next to a word character in a regular expression`)
}

func (t *translator) escapedCharacter(c rune) (rune, error) {
	switch {
	case !isAlphanumeric(c):
		return c, nil
	case characterEscapes[c] != 0:
		return characterEscapes[c], nil
	case c == 'c' && t.rest != "":
		return t.next() & 0x1f, nil
	case c == 'x':
		return t.codePoint(16, 1, 255)
	case c == 'u':
		return t.codePoint(16, 4, 4)
	case c == 'U':
		return t.codePoint(16, 8, 8)
	case c == '0':
		return t.codePoint(8, 0, 2)
	case isDigit(c):
		t.rest = string(c) + t.rest
		return t.codePoint(8, 2, 3)
	}
	return 0, errEscape
}

// codePoint reads from least to most digits.
func (t *translator) codePoint(base, least, most int) (rune, error) {
	var c rune
	count := 0
	for ; count < most && t.rest != "" && c <= utf8.MaxRune; count++ {
		digit, err := strconv.ParseUint(t.rest[:1], base, 8)
		if err != nil {
			break
		}
		c, t.rest = c*rune(base)+rune(digit), t.rest[1:]
	}
	if count < least || c > utf8.MaxRune {
		return 0, errEscape
	}
	return c, nil
}

// bracket translates what follows an opening bracket.
func (t *translator) bracket() error {
	if start := t.take("[:<:]]"); start || t.take("[:>:]]") {
		return t.wordEdge(start)
	}
	var out strings.Builder
	if t.take("^") {
		if out.WriteString("^"); t.dotSkipsNewline {
			out.WriteString(`\n`)
		}
	}
	for first := true; first || !t.take("]"); first = false {
		member, err := t.bracketMember()
		if err != nil {
			return err
		}
		out.WriteString(member)
	}
	t.emit("["+out.String()+"]", atom)
	return nil
}

func (t *translator) atRangeDash() bool {
	return strings.HasPrefix(t.rest, "-") && !strings.HasPrefix(t.rest, "-]")
}

func (t *translator) bracketMember() (string, error) {
	from, class, err := t.bracketElement()
	to := from
	if err == nil && class == "" && t.atRangeDash() {
		t.next()
		if to, class, err = t.bracketElement(); err == nil && (class != "" || to < from) {
			err = errRange
		}
	}
	if err == nil && t.atRangeDash() {
		err = errRange
	}
	if class != "" {
		return class, err
	}
	return t.span(from, to), err
}

// bracketElement reads one character or one class.
func (t *translator) bracketElement() (c rune, class string, err error) {
	switch {
	case t.rest == "" || t.rest == `\`:
		return 0, "", errBracket
	case t.take("[.") || t.take("[="):
		return 0, "", sqlerr.Unsupported("a collating element or an equivalence class in a regular expression")
	case t.take("[:"):
		class, err = t.namedClass()
		return 0, class, err
	case !t.take(`\`):
		return t.next(), "", nil
	}
	if c = t.next(); classEscapes[c] != "" {
		return 0, classEscapes[c], nil
	}
	c, err = t.escapedCharacter(c)
	return c, "", err
}

func (t *translator) namedClass() (string, error) {
	name, rest, closed := strings.Cut(t.rest, ":]")
	switch t.rest = rest; {
	case !closed:
		return "", errBracket
	case !slices.Contains(classNames, name):
		return "", invalid("invalid character class")
	case t.foldCase && (name == "lower" || name == "upper"):
		name = "alpha"
	}
	return "[:" + name + ":]", nil
}
