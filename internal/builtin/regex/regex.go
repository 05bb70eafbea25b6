// Package regex runs PostgreSQL's regular expressions on package regexp, in time linear in the text. It refuses
// what that cannot do: back references, lookahead and lookbehind.
package regex

import (
	"iter"
	"regexp"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/freshetdb/freshet/internal/sqlerr"
)

// A Regexp is a compiled pattern, safe for concurrent use.
type Regexp struct {
	plain *regexp.Regexp
	// shifted is set if the pattern looks at the character before it. It matches that character and then the
	// pattern, which is how a search resumes within a text.
	shifted *regexp.Regexp
	// extentErr is set if the pattern can be tested, but where its matches end cannot be told.
	extentErr error
}

const (
	maxPatternSize       = 1 << 16
	maxCachedPatterns    = 256
	maxCachedPatternSize = 1 << 12
)

type cacheKey struct{ pattern, flags string }

var (
	cache     sync.Map // of cacheKey to *Regexp; emptied when full
	cacheSize atomic.Int32
)

// Compile returns the Regexp for a pattern and the flags of regexp_replace, but for g.
func Compile(pattern, flags string) (*Regexp, error) {
	if cached, ok := cache.Load(cacheKey{pattern, flags}); ok {
		return cached.(*Regexp), nil
	}
	re, err := compile(pattern, flags)
	if err == nil && len(pattern)+len(flags) <= maxCachedPatternSize {
		if cacheSize.Add(1) > maxCachedPatterns {
			cache.Clear()
			cacheSize.Store(0)
		}
		// The key is copied so that it does not keep the row that it came from alive.
		cache.Store(cacheKey{string([]byte(pattern)), string([]byte(flags))}, re)
	}
	return re, err
}

func compile(pattern, flags string) (*Regexp, error) {
	if len(pattern) > maxPatternSize {
		return nil, invalid("regular expression is too complex")
	}
	t := translator{rest: pattern}
	source, err := t.translate(flags)
	if err != nil {
		return nil, err
	}
	re := new(Regexp)
	if re.plain, err = t.build(source); err == nil && t.looksBack {
		re.shifted, err = t.build("(?s:.)(" + source + ")")
	}
	if t.extentIsUnknown() {
		re.extentErr = sqlerr.Unsupported("extracting text with this mix of non-greedy and greedy matching")
	}
	return re, err
}

func (t *translator) build(source string) (*regexp.Regexp, error) {
	re, err := regexp.Compile(source)
	if err != nil {
		return nil, invalid("regular expression is too complex")
	}
	if !t.prefersShortest() {
		re.Longest()
	}
	return re, nil
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.plain.NumSubexp() }

// Matches reports whether any part of s matches.
func (re *Regexp) Matches(s string) bool { return re.plain.MatchString(s) }

// All returns the matches that start at or after an offset, each as the offsets of the whole and of the groups,
// in the form of package regexp. Unlike there, an empty match may directly follow another match.
func (re *Regexp) All(s string, offset int) (iter.Seq[[]int], error) {
	return func(yield func([]int) bool) {
		for offset <= len(s) {
			match := re.find(s, offset)
			if match == nil || !yield(match) {
				return
			}
			if offset = match[1]; match[0] == match[1] {
				_, size := utf8.DecodeRuneInString(s[offset:])
				offset += max(size, 1)
			}
		}
	}, re.extentErr
}

func (re *Regexp) find(s string, offset int) (match []int) {
	if offset == 0 || re.shifted == nil {
		match = re.plain.FindStringSubmatchIndex(s[offset:])
	} else {
		_, size := utf8.DecodeLastRuneInString(s[:offset])
		offset -= size
		if match = re.shifted.FindStringSubmatchIndex(s[offset:]); match != nil {
			match = match[2:]
		}
	}
	for i := range match {
		if match[i] >= 0 {
			match[i] += offset
		}
	}
	return match
}

func invalid(why string) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", why)
}
