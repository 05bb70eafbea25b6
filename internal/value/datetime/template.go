package datetime

import (
	"strings"

	"github.com/freshetdb/freshet/internal/value/picture"
)

// A step is one item of a to_char template, with its modifiers taken off.
type step struct {
	picture.Item
	name      string // of a pattern, in upper case
	fill      bool   // FM: no padding
	translate bool   // TM: names are not padded
	ordinal   string // TH or th
}

var (
	matchPrefix  = picture.Matcher("FM", "TM")
	matchSuffix  = picture.Matcher("TH", "SP")
	matchPattern = picture.Matcher(strings.Fields(`A.D. A.M. AD AM B.C. BC CC D DAY DD DDD DY Day Dy FF1 FF2 FF3 FF4 FF5
		FF6 FX HH HH12 HH24 I ID IDDD IW IY IYY IYYY J MI MM MON MONTH MS Mon Month OF P.M. PM Q RM SS SSSS SSSSS TZ TZH
		TZM US W WW Y Y,YYY YY YYY YYYY`)...)
)

func matchStep(s string) int {
	end := matchPrefix(s)
	if size := matchPattern(s[end:]); size > 0 {
		end += size + matchSuffix(s[end+size:])
	}
	return end
}

func parseTemplate(template string) ([]step, error) {
	items, err := picture.Split(template, matchStep)
	steps := make([]step, 0, len(items))
	for _, item := range items {
		s := step{Item: item}
		if item.Pattern {
			start := matchPrefix(item.Text)
			end := start + matchPattern(item.Text[start:])
			prefix, suffix := item.Text[:start], item.Text[end:]
			s.Text = item.Text[start:end]
			s.fill, s.translate = strings.EqualFold(prefix, "FM"), strings.EqualFold(prefix, "TM")
			if s.name = strings.ToUpper(s.Text); strings.EqualFold(suffix, "TH") {
				s.ordinal = suffix
			}
		}
		if s.Text != "" {
			steps = append(steps, s)
		}
	}
	return steps, err
}

// eitherOr gives the two spellings of a half of the day or an era.
var eitherOr = map[string][]string{
	"AM": {"AM", "PM"}, "PM": {"AM", "PM"}, "A.M.": {"A.M.", "P.M."}, "P.M.": {"A.M.", "P.M."},
	"AD": {"AD", "BC"}, "BC": {"AD", "BC"}, "A.D.": {"A.D.", "B.C."}, "B.C.": {"A.D.", "B.C."},
}

// fractionDigits returns the digits of a pattern for fractions of a second, and 0 for any other.
func fractionDigits(name string) int {
	switch {
	case name == "MS":
		return 3
	case name == "US":
		return MaxPrecision
	case strings.HasPrefix(name, "FF"):
		return int(name[2] - '0')
	}
	return 0
}
