package evict

// A sketch remembers counts of up to 15 for more keys than it has room for, and errs only upward. A key has four of
// the sixteen counters in one word, and its count is the least of them.
type sketch struct {
	words []uint64 // a power of two of them
	hand  int      // the next to age
	due   int
}

// fit makes room to remember several evicted keys for each resident one.
func (s *sketch) fit(resident int) {
	if s.words == nil {
		s.words = make([]uint64, 4)
	}
	for len(s.words) < 2*resident {
		// A key's word is then in either half.
		s.words = append(append(make([]uint64, 0, 2*len(s.words)), s.words...), s.words...)
	}
}

func (s *sketch) word(hash uint64) *uint64 { return &s.words[hash&uint64(len(s.words)-1)] }

// shift locates a key's counter in one quarter of its word.
func shift(hash uint64, quarter int) int { return 16*quarter + 4*int(hash>>(56+2*quarter)&3) }

func (s *sketch) count(hash uint64) int {
	word, least := *s.word(hash), uint64(MostReads)
	for quarter := range 4 {
		least = min(least, word>>shift(hash, quarter)&15)
	}
	return int(least)
}

func (s *sketch) raise(hash uint64, count int) {
	word := s.word(hash)
	for quarter := range 4 {
		if at := shift(hash, quarter); *word>>at&15 < uint64(count) {
			*word = *word&^(15<<at) | uint64(count)<<at
		}
	}
}

// age halves the next share of the counters, so that all are halved in so many calls.
func (s *sketch) age(calls int) {
	for s.due += len(s.words); s.due >= calls; s.due -= calls {
		s.hand = (s.hand + 1) % len(s.words)
		s.words[s.hand] = s.words[s.hand] >> 1 & 0x7777777777777777
	}
}
