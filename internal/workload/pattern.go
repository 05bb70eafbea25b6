package workload

import (
	"math"
	"math/rand/v2"
	"sort"
)

// A pattern picks the rank of the key for an operation, and says whether that is part of a scan.
type pattern func(operation int, r *rand.Rand) (rank int, scans bool)

// newPattern also returns the best hit rate that any policy can keep up, or 0 if that is not known.
func newPattern(c Config) (_ pattern, ideal float64) {
	keys, resident := c.Keys, c.residentKeys()
	switch c.Pattern {
	case Zipf:
		sums, total := make([]float64, keys), 0.0
		for rank := range sums {
			total += math.Pow(float64(rank+1), -c.Skew)
			sums[rank] = total
		}
		return func(_ int, r *rand.Rand) (int, bool) { return sort.SearchFloat64s(sums, r.Float64()*total), false },
			sums[resident-1] / total
	case Temporal:
		const operationsPerKey, meanAge = 50, 0.02
		return func(operation int, r *rand.Rand) (int, bool) {
			age := int(r.ExpFloat64()*meanAge*float64(keys)) % keys
			return (operation/operationsPerKey + keys - age) % keys, false
		}, 0
	case Bursty:
		// During a burst every fifth operation is still on the hot set.
		hot := max(resident/2, 1)
		calm, burst := 4*resident, 2*resident
		return func(operation int, r *rand.Rand) (int, bool) {
			cycle, within := operation/(calm+burst), operation%(calm+burst)-calm
			if within < 0 || within%5 == 0 || hot == keys {
				return r.IntN(hot), false
			}
			return hot + (cycle*burst+within)%(keys-hot), true
		}, 0
	}
	return func(_ int, r *rand.Rand) (int, bool) { return r.IntN(keys), false }, float64(resident) / float64(keys)
}

// keyOf spreads ranks over the table, so that popular keys are not neighbours.
func keyOf(rank, keys int) int64 {
	const prime = 2654435761
	return int64(rank) * prime % int64(keys)
}
