package bind

import "strings"

// A token is as much as the guard needs to know of one.
type token uint8

const (
	endOfText token = iota
	atom            // a literal, a name, or a keyword that does not matter
	symbol          // one character of an operator
	dot
	openParen
	openSquare
	closing
	separator // a comma, OR or WHEN
	semicolon
	wordAnd
	wordAs
	wordAtomic
	wordBegin
	wordBetween
	wordBranch // JOIN or a set operation
	wordCase
	wordEnd
	wordQuery       // the first word of one
	wordTwoSyntaxes // a function that takes either keywords or commas
)

// A scanner finds tokens, and must agree with the parser's on where strings and comments end. The parser's
// own is not exported, but for a form that allocates each token.
type scanner struct {
	text          string
	start, offset int // of the last token
	last          token
	unclosed      bool // the text ended within a comment
}

func (s *scanner) next() token {
	s.skipSpace()
	s.start = s.offset
	if s.offset == len(s.text) {
		return endOfText
	}
	s.last = s.scan()
	return s.last
}

func (s *scanner) scan() token {
	c := s.text[s.offset]
	s.offset++
	switch {
	case c|0x20 == 'e' && s.skip("'"):
		s.skipEscapeString()
	case isLetter(c):
		s.skipWhile(func(c byte) bool { return isLetter(c) || isDigit(c) || c == '$' })
		if s.last != dot && s.last != wordAs { // after which any keyword is a name
			return keyword(s.text[s.start:s.offset])
		}
	case isDigit(c):
		s.skipNumber()
	case c == '\'' || c == '"':
		s.skipPast(s.text[s.start:s.offset]) // a doubled quote scans as two strings
		for s.skip(s.text[s.start : s.start+1]) {
			s.skipPast(s.text[s.start : s.start+1])
		}
	case c == '$':
		s.skipDollar()
	default:
		return punctuation(c)
	}
	return atom
}

func punctuation(c byte) token {
	switch c {
	case '(':
		return openParen
	case '[':
		return openSquare
	case ')', ']':
		return closing
	case ',':
		return separator
	case ';':
		return semicolon
	case '.':
		return dot
	}
	return symbol
}

var keywords = map[string]token{
	"and": wordAnd, "or": separator, "when": separator, "as": wordAs, "begin": wordBegin, "atomic": wordAtomic,
	"between": wordBetween, "case": wordCase, "end": wordEnd,
	"join": wordBranch, "union": wordBranch, "intersect": wordBranch, "except": wordBranch,
	"select": wordQuery, "values": wordQuery, "table": wordQuery, "with": wordQuery,
	"substring": wordTwoSyntaxes, "overlay": wordTwoSyntaxes, "json_object": wordTwoSyntaxes,
}

func keyword(word string) token {
	var lower [len("json_object")]byte
	if len(word) > len(lower) {
		return atom
	}
	for i := range len(word) {
		lower[i] = lowerASCII(word[i])
	}
	return max(keywords[string(lower[:len(word)])], atom)
}

func lowerASCII(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c | 0x20
	}
	return c
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isSpace(c byte) bool  { return c == ' ' || '\t' <= c && c <= '\r' }

func (s *scanner) skip(prefix string) bool {
	found := strings.HasPrefix(s.text[s.offset:], prefix)
	if found {
		s.offset += len(prefix)
	}
	return found
}

func (s *scanner) skipWhile(match func(byte) bool) {
	for s.offset < len(s.text) && match(s.text[s.offset]) {
		s.offset++
	}
}

func (s *scanner) skipPast(end string) {
	_, rest, _ := strings.Cut(s.text[s.offset:], end)
	s.offset = len(s.text) - len(rest)
}

func (s *scanner) skipSpace() {
	for s.skipBlanks(); s.skip("/*"); s.skipBlanks() {
		s.skipBlockComment()
	}
}

// skipBlockComment skips the rest of one, with those nested in it.
func (s *scanner) skipBlockComment() {
	for depth := 1; depth > 0 && !s.unclosed; {
		switch {
		case s.offset == len(s.text):
			s.unclosed = true
		case s.skip("/*"):
			depth++
		case s.skip("*/"):
			depth--
		default:
			s.offset++
		}
	}
}

// skipBlanks skips white space and comments that run to the end of a line.
func (s *scanner) skipBlanks() {
	for s.skipWhile(isSpace); s.skip("--"); s.skipWhile(isSpace) {
		s.skipWhile(func(c byte) bool { return c != '\n' && c != '\r' })
	}
}

func (s *scanner) skipNumber() {
	digits := func(c byte) bool { return isDigit(c) || c == '_' }
	if s.skipWhile(digits); s.skip(".") {
		s.skipWhile(digits)
	}
}

// skipEscapeString skips the rest of E'...', in which a backslash escapes a quote, and so it does in the
// strings that continue it on later lines.
func (s *scanner) skipEscapeString() {
	for s.offset < len(s.text) {
		c := s.text[s.offset]
		s.offset++
		switch c {
		case '\\':
			s.offset = min(s.offset+1, len(s.text))
		case '\'':
			if s.skipBlanks(); !s.skip("'") { // two strings on one line are a syntax error
				return
			}
		}
	}
}

// skipDollar skips the rest of a parameter or a dollar-quoted string.
func (s *scanner) skipDollar() {
	if s.skipWhile(isDigit); s.offset > s.start+1 {
		return
	}
	if s.skipWhile(func(c byte) bool { return isLetter(c) || isDigit(c) }); s.skip("$") {
		s.skipPast(s.text[s.start:s.offset])
	}
}

// closingParenthesis returns the offset just past the first parenthesis in sql that closes none in it, or
// the length of sql.
func closingParenthesis(sql string) int {
	s := scanner{text: sql}
	for depth := 1; depth > 0; {
		switch s.next() {
		case endOfText:
			return len(sql)
		case openParen, openSquare:
			depth++
		case closing:
			depth--
		}
	}
	return s.offset
}
