package remote

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/freshetdb/freshet/source"
)

// WithDefaults fills in a config, or says which of its settings are bad.
func WithDefaults(c source.Config) (source.Config, error) {
	err := errors.Join(
		amount("Timeout", &c.Timeout, 5*time.Second),
		amount("Concurrency", &c.Concurrency, 8),
		amount("BatchSize", &c.BatchSize, 100),
		amount("BatchWindow", &c.BatchWindow, 0),
		amount("MaxRows", &c.MaxRows, 100_000),
		amount("Attempts", &c.Attempts, 3),
		amount("Backoff", &c.Backoff, 100*time.Millisecond),
		amount("BreakerFailures", &c.BreakerFailures, 5),
		amount("BreakerCooldown", &c.BreakerCooldown, 5*time.Second),
		amount("RefreshEvery", &c.RefreshEvery, 0),
		choice("Paging", &c.Paging, source.ByCursor, source.ByOffset),
		choice("Reconstruction", &c.Reconstruction, source.Upquery, source.Reload, source.Lazy),
	)
	if c.MaxBackoff = cmp.Or(c.MaxBackoff, max(c.Backoff, 10*time.Second)); c.MaxBackoff < c.Backoff {
		err = errors.Join(err, fmt.Errorf("MaxBackoff: %v is less than Backoff", c.MaxBackoff))
	}
	return c, err
}

func amount[N ~int | ~int64](name string, n *N, fallback N) error {
	if *n = cmp.Or(*n, fallback); *n < 0 {
		return fmt.Errorf("%s: %v is negative", name, *n)
	}
	return nil
}

// choice takes the first of the choices for the default.
func choice[S ~string](name string, s *S, choices ...S) error {
	if *s = cmp.Or(*s, choices[0]); !slices.Contains(choices, *s) {
		return fmt.Errorf("%s: %q is not one of %q", name, *s, choices)
	}
	return nil
}

// backoff returns the wait after so many failures in a row, and counts it.
func (s *Source) backoff(failures int) time.Duration {
	s.backoffs.Add(1)
	wait := s.config.Backoff
	for ; failures > 1 && wait < s.config.MaxBackoff; failures-- {
		wait += min(wait, s.config.MaxBackoff-wait)
	}
	return wait - rand.N(wait/2+1)
}
