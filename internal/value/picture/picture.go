// Package picture splits the templates of to_char and its inverses into patterns, and formats and reads numbers by
// them. Symbols are those of the C locale.
package picture

import (
	"strings"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// maxTemplate bounds a template's bytes, and with them the memory of its items and of what it formats.
const maxTemplate = 1 << 20

// An Item is a pattern, or one character of literal text.
type Item struct {
	Text    string
	Pattern bool
	Quoted  bool
}

// Split returns the items of a template. Match returns the length of the pattern that starts a string, or 0.
func Split(template string, match func(string) int) ([]Item, error) {
	if len(template) > maxTemplate {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "format string is longer than %d bytes", maxTemplate)
	}
	items := make([]Item, 0, len(template))
	for s, quoted := template, false; s != ""; {
		size := 0
		switch {
		case s[0] == '"':
			s, quoted = s[1:], !quoted
			continue
		case s[0] == '\\' && len(s) > 1 && (quoted || s[1] == '"'):
			s = s[1:]
		case !quoted:
			size = match(s)
		}
		pattern := size > 0
		if !pattern {
			_, size = utf8.DecodeRuneInString(s)
		}
		items, s = append(items, Item{s[:size], pattern, quoted}), s[size:]
	}
	return items, nil
}

// Matcher returns a function that gives the length of the longest of some patterns that starts a string. Those in
// upper case match in lower case too.
func Matcher(patterns ...string) func(string) int {
	var byInitial [256][]string
	for _, p := range patterns {
		for _, spelling := range []string{p, strings.ToLower(p)} {
			byInitial[spelling[0]] = append(byInitial[spelling[0]], spelling)
		}
	}
	return func(s string) (longest int) {
		if s == "" {
			return 0
		}
		for _, p := range byInitial[s[0]] {
			if strings.HasPrefix(s, p) {
				longest = max(longest, len(p))
			}
		}
		return longest
	}
}

// InCaseOf returns text in upper or lower case if a pattern is, and unchanged if the pattern is capitalized.
func InCaseOf(pattern, text string) string {
	switch {
	case pattern[0] >= 'a':
		return strings.ToLower(text)
	case pattern[len(pattern)-1] >= 'a':
		return text
	}
	return strings.ToUpper(text)
}

// Ordinal returns the English suffix for a number's digits.
func Ordinal(digits string) string {
	last := len(digits) - 1
	if last < 0 || digits[last] < '1' || digits[last] > '3' || last > 0 && digits[last-1] == '1' {
		return "th"
	}
	return [...]string{"st", "nd", "rd"}[digits[last]-'1']
}

// Roman returns n in Roman numerals, or a row of # if it has none.
func Roman(n int64) string {
	if n < 1 || n > 3999 {
		return strings.Repeat("#", romanWidth)
	}
	var text strings.Builder
	for i, worth := range [...]int64{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
		for ; n >= worth; n -= worth {
			text.WriteString([...]string{"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"}[i])
		}
	}
	return text.String()
}

const romanWidth = 15
