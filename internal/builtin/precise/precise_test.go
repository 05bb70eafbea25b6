package precise

import (
	"math"
	"testing"
)

func TestExactResultsAreExact(t *testing.T) {
	for n := -22.0; n <= 22; n++ {
		power := math.Pow10(int(n))
		if got := Pow(10, n); got != power {
			t.Errorf("Pow(10, %v) = %v", n, got)
		}
		if got := Log10(power); got != n {
			t.Errorf("Log10(%v) = %v", power, got)
		}
	}
}

// The compiler works out constant expressions exactly, and rounds them once.
func TestConstantsAreRoundedCorrectly(t *testing.T) {
	for i, c := range [][2]float64{
		{Exp(1), math.E}, {Exp(3), math.E * math.E * math.E}, {Log(10), math.Ln10}, {Log(0.125), -3 * math.Ln2},
		{Pow(2, 0.5), math.Sqrt2}, {Asin(0.5), math.Pi / 6}, {Acos(-0.5), 2 * math.Pi / 3}, {Atan(1), math.Pi / 4},
		{Sin(math.Pi), 1.2246467991473532e-16}, {Cos(math.Pi), -1}, {Tan(math.Pi / 4), 0.9999999999999999},
	} {
		if c[0] != c[1] {
			t.Errorf("case %d: got %v, want %v", i, c[0], c[1])
		}
	}
}
