package bytesize

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]int64{
		"4096": 4096, "64KiB": 64 << 10, "2 gib": 2 << 30, "1.5MB": 1_500_000,
		"": 0, "0": 0, "-1MiB": 0, "MiB": 0, "NaN": 0, "NaN B": 0, "5M": 0, "9999999TiB": 0,
	} {
		if got, err := Parse(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q gave %d and %v, want %d", text, got, err, want)
		}
	}
}
