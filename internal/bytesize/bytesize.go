// Package bytesize reads sizes as people write them.
package bytesize

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
)

var units = map[string]float64{
	"": 1, "b": 1,
	"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// Parse returns the bytes of a size above zero.
func Parse(text string) (int64, error) {
	const largest = 1 << 50
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	size := n * units[strings.ToLower(text[len(digits):])]
	if err == nil && size >= 1 && size <= largest {
		return int64(size), nil
	}
	return 0, errors.New("want a size above zero, such as 256MiB or 2GB")
}
