package regex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A translator rewrites one of PostgreSQL's advanced regular expressions in Go's syntax.
type translator struct {
	rest string
	out  strings.Builder

	foldCase, expanded, literal bool
	dotSkipsNewline             bool // as do negated brackets
	anchorsAtLines              bool

	depth, groups int
	last          item
	looksBack     bool

	// The first quantifier decides whether the whole match is the longest or the shortest, unless there are
	// alternatives outside all parentheses.
	firstIsLazy, anyLazy, anyGreedy, lazyGroup, topAlternatives bool
}

// An item is the kind of what was translated last.
type item uint8

const (
	nothing item = iota // or a constraint, which cannot be repeated either
	endAnchor
	repeated
	repeatedWord // one or more word characters
	atom
	wordAtom // matches only word characters
	group
)

func (t *translator) prefersShortest() bool { return t.firstIsLazy && !t.topAlternatives }

// extentIsUnknown reports whether Go's first match may not be the one that PostgreSQL prefers.
func (t *translator) extentIsUnknown() bool {
	return t.anyGreedy && (t.lazyGroup || t.prefersShortest() && t.last != endAnchor)
}

func (t *translator) take(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) next() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	t.rest = t.rest[size:]
	return c
}

func (t *translator) emit(text string, kind item) {
	t.out.WriteString(text)
	t.last = kind
}

func (t *translator) translate(flags string) (string, error) {
	err := t.readOptions(flags)
	for err == nil && t.rest != "" {
		err = t.step()
	}
	if err == nil && t.depth > 0 {
		err = invalid("parentheses () not balanced")
	}
	return t.out.String(), err
}

var embeddedOptions = regexp.MustCompile(`^\(\?([a-zA-Z]+)\)`)

func (t *translator) readOptions(flags string) error {
	if err := t.setOptions(flags); err != nil || t.literal {
		return err
	}
	if t.literal = t.take("***="); t.literal {
		return nil
	}
	t.take("***:")
	if match := embeddedOptions.FindStringSubmatch(t.rest); match != nil {
		t.take(match[0])
		if err := t.setOptions(match[1]); sqlerr.Is(err, sqlerr.InvalidParameterValue) {
			return invalid("invalid embedded option")
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *translator) setOptions(flags string) error {
	for _, flag := range flags {
		switch flag {
		case 'i', 'c':
			t.foldCase = flag == 'i'
		case 'x', 't':
			t.expanded = flag == 'x'
		case 'q':
			t.literal = true
		case 'n', 'm', 'p', 'w', 's':
			t.dotSkipsNewline, t.anchorsAtLines = flag != 'w' && flag != 's', flag != 'p' && flag != 's'
		case 'b', 'e':
			return sqlerr.Unsupported(`regular expression option "%c"`, flag)
		default:
			return sqlerr.New(sqlerr.InvalidParameterValue, `invalid regular expression option: "%c"`, flag)
		}
	}
	return nil
}

func (t *translator) step() error {
	switch c := t.next(); {
	case t.literal:
		t.character(c)
	case t.expanded && strings.ContainsRune(" \t\n\r\v\f", c):
	case t.expanded && c == '#':
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	case c == '\\':
		return t.escape()
	case c == '[':
		return t.bracket()
	case c == '(':
		return t.openGroup()
	case c == ')':
		if t.depth--; t.depth < 0 {
			return invalid("parentheses () not balanced")
		}
		t.emit(")", group)
	case c == '*' || c == '+' || c == '?':
		return t.quantifier(string(c), c == '+', false)
	case c == '{' && t.rest != "" && isDigit(rune(t.rest[0])):
		return t.bound()
	default:
		t.simple(c)
	}
	return nil
}

func (t *translator) simple(c rune) {
	switch {
	case c == '|':
		t.topAlternatives = t.topAlternatives || t.depth == 0
		t.anyGreedy = t.anyGreedy || t.anyLazy
		t.emit("|", nothing)
	case c == '.' && t.dotSkipsNewline:
		t.emit(".", atom)
	case c == '.':
		t.emit("(?s:.)", atom)
	case (c == '^' || c == '$') && t.anchorsAtLines:
		t.constraint("(?m:" + string(c) + ")")
	case c == '^':
		t.constraint("^")
	case c == '$':
		t.emit("$", endAnchor)
	default:
		t.character(c)
	}
}

func (t *translator) constraint(text string) {
	t.looksBack = true
	t.emit(text, nothing)
}

func (t *translator) character(c rune) {
	kind := atom
	if isWord(c) {
		kind = wordAtom
	}
	t.emit("["+t.span(c, c)+"]", kind)
}

// span writes a range for use in brackets. Go would fold the case of all Unicode; the C locale folds ASCII.
func (t *translator) span(from, to rune) string {
	text := fmt.Sprintf(`\x{%x}-\x{%x}`, from, to)
	for _, first := range "Aa" {
		if low, high := max(from, first), min(to, first+25); t.foldCase && low <= high {
			text += fmt.Sprintf("%c-%c", low^0x20, high^0x20)
		}
	}
	return text
}

func (t *translator) openGroup() error {
	switch {
	case t.take("?#"):
		_, t.rest, _ = strings.Cut(t.rest, ")")
		return nil
	case t.take("?=") || t.take("?!") || t.take("?<=") || t.take("?<!"):
		return sqlerr.Unsupported("lookahead or lookbehind in a regular expression")
	case t.take("?:"):
		t.emit("(?:", nothing)
	default:
		t.groups++
		t.emit("(", nothing)
	}
	t.depth++
	return nil
}

func (t *translator) bound() error {
	const maxRepeats = 255
	inside, rest, closed := strings.Cut(t.rest, "}")
	if !closed {
		return invalid("braces {} not balanced")
	}
	t.rest = rest
	leastText, mostText, ranged := strings.Cut(inside, ",")
	least, err := strconv.ParseUint(leastText, 10, 8)
	most, text := uint64(maxRepeats), fmt.Sprint("{", least)
	if ranged {
		text += ","
	}
	if err == nil && mostText != "" {
		most, err = strconv.ParseUint(mostText, 10, 8)
		text += fmt.Sprint(most)
	}
	if err != nil || least > most {
		return invalid("invalid repetition count(s)")
	}
	return t.quantifier(text+"}", least > 0, !ranged)
}

func (t *translator) quantifier(text string, atLeastOnce, fixed bool) error {
	if t.last < atom {
		return invalid("quantifier operand invalid")
	}
	if lazy := t.take("?"); lazy && !fixed {
		t.firstIsLazy = t.firstIsLazy || !t.anyGreedy
		t.anyLazy, t.lazyGroup, text = true, t.lazyGroup || t.last == group, text+"?"
	} else if !fixed {
		t.anyGreedy = true
	}
	if t.last == wordAtom && atLeastOnce {
		t.emit(text, repeatedWord)
	} else {
		t.emit(text, repeated)
	}
	return nil
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c rune) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }

func isWord(c rune) bool { return isAlphanumeric(c) || c == '_' }
