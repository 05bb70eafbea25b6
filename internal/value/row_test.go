package value

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomWord is near a power of two, where packed words change their size.
func randomWord(random *rand.Rand) Value {
	n := int64(1)<<random.IntN(64) + random.Int64N(5) - 2
	return Int([]int64{n, -n, random.Int64N(130)}[random.IntN(3)])
}

// randomBytes favours the bytes that keys escape and the sizes at which lengths change their form.
func randomBytes(random *rand.Rand) Value {
	data := bytes.Repeat([]byte("a"), []int{0, 0, 0, 0, 125, 16382}[random.IntN(6)])
	for range random.IntN(4) {
		data = append(data, "\x00\x01a\xff"[random.IntN(4)])
	}
	return String(string(data))
}

// randomPair returns a row of a bytea and an int8.
func randomPair(random *rand.Rand) Row {
	row := Row{randomBytes(random), randomWord(random)}
	if i := random.IntN(8); i < len(row) {
		row[i] = Null
	}
	return row
}

func TestPackingIsLosslessAndCanonical(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		a, b := append(randomPair(random), randomPair(random)...), randomPair(random)
		back := a.Pack().Unpack(nil)
		if !back.Identical(a) || back.Pack() != a.Pack() {
			t.Fatalf("%x unpacks to %x", a.Pack(), back.Pack())
		}
		if (a[:1].Pack() == b[:1].Pack()) != a[:1].Identical(b[:1]) {
			t.Fatalf("%x and %x: packing and Identical disagree", a[:1].Pack(), b[:1].Pack())
		}
	}
}

func comparePart(p KeyPart, a, b Value) int {
	nullRank := func(v Value) int {
		if !v.IsNull() {
			return 0
		} else if p.NullsFirst {
			return -1
		}
		return 1
	}
	if a.IsNull() || b.IsNull() {
		return cmp.Compare(nullRank(a), nullRank(b))
	} else if p.Desc {
		a, b = b, a
	}
	return p.Type.Compare(a, b)
}

func TestKeysSortAsRowsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	flip := func() bool { return random.IntN(2) == 0 }
	for range 20000 {
		parts := []KeyPart{{0, Bytea, flip(), flip()}, {1, Int8, flip(), flip()}}
		a, b := randomPair(random), randomPair(random)
		keyA, keyB := AppendKey(nil, a, parts), AppendKey(nil, b, parts)
		want := cmp.Or(comparePart(parts[0], a[0], b[0]), comparePart(parts[1], a[1], b[1]))
		if bytes.Compare(keyA, keyB) != want || want != 0 && bytes.HasPrefix(keyA, keyB) {
			t.Fatalf("keys %x and %x should compare as %d", keyA, keyB, want)
		}
		if bytes.HasPrefix(keyA, parts[0].AppendPresent(nil)) == a[0].IsNull() {
			t.Fatalf("key %x has the wrong prefix", keyA)
		}
		reversed := AppendKey(nil, a, []KeyPart{parts[0].Reversed(), parts[1].Reversed()})
		if Complement(reversed); !bytes.Equal(reversed, keyA) {
			t.Fatalf("the reversed key is not the complement of %x", keyA)
		}
	}
}

func TestPrefixEndBoundsExactlyTheKeysWithThePrefix(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 5000 {
		prefix, key := randomBytes(random).Str(), randomBytes(random).Str()
		end := PrefixEnd(prefix)
		if within := key >= prefix && (end == "" || key < end); within != strings.HasPrefix(key, prefix) {
			t.Fatalf("prefix %q, end %q, key %q", prefix, end, key)
		}
	}
}

func TestStoredNumericsKeepTheirForm(t *testing.T) {
	for _, c := range [][3]string{
		{"0", "\x04", "\x03"}, {"1.50", "\x08\x96", "\x04\x0a\x10\x00"}, {"-256", "\x05\x01\x00", "\x02\xf3\xe5\xc2\xff"},
		{"-Infinity", "\x00", "\x01"}, {"Infinity", "\x02", "\x05"}, {"NaN", "\x03", "\x06"},
	} {
		v, err := Numeric.ParseText(c[0], nil)
		if key := Numeric.AppendKey(nil, v); err != nil || v.Str() != c[1] || string(key) != c[2] {
			t.Errorf("%s is stored as %x with key %x, %v", c[0], v.Str(), key, err)
		}
	}
}
