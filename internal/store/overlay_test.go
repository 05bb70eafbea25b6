package store_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/store/memory"
	"github.com/freshetdb/freshet/internal/store/storetest"
)

func TestOverlayMatchesModel(t *testing.T) {
	rng, base := rand.New(rand.NewPCG(3, 3)), memory.New()
	o := store.NewOverlay(base)
	for range 300 {
		o.Reset(base)
		model := randomTransaction(t, rng, o, storetest.Dump(t, base))
		written := map[string]bool{}
		for w := range o.Batch().Writes {
			if written[w.Key] {
				t.Fatalf("the batch has %q twice", w.Key)
			}
			written[w.Key] = true
		}
		storetest.Must(t, base.Apply(o.Batch()))
		if got := storetest.Dump(t, base); !maps.Equal(got, model) {
			t.Fatalf("after the batch the base has\n%q, want\n%q", got, model)
		}
	}
}

func randomTransaction(t *testing.T, rng *rand.Rand, o *store.Overlay, all storetest.Model) storetest.Model {
	type savepoint struct {
		mark       store.Mark
		all, added storetest.Model
	}
	added := storetest.Model{}
	saved := []savepoint{{o.Mark(), maps.Clone(all), nil}}
	for range 1 << rng.IntN(7) {
		switch i := rng.IntN(len(saved)); rng.IntN(12) {
		case 0, 1:
			saved = append(saved, savepoint{o.Mark(), maps.Clone(all), maps.Clone(added)})
		case 2:
			o.RollbackTo(saved[i].mark)
			saved, all, added = saved[:i+1], maps.Clone(saved[i].all), storetest.Model{}
			maps.Copy(added, saved[i].added)
		case 3:
			saved[i].all.Check(t, rng, o.At(saved[i].mark))
		case 4:
			added.Check(t, rng, o.Added())
		case 5:
			all.Check(t, rng, o)
		case 6:
			storetest.Must(t, o.Scan(storetest.RandomSpan(rng), false, func(key, value string) bool {
				all.Check(t, rng, o)
				if all[key] != value {
					t.Fatalf("a scan with reads within it found %q = %q, want %q", key, value, all[key])
				}
				return rng.IntN(4) > 0
			}))
		default:
			b := storetest.RandomBatch(rng)
			write(o, b)
			all.Apply(b)
			added.Apply(b)
		}
	}
	return all
}

func write(o *store.Overlay, b store.Batch) {
	for _, span := range b.Erase {
		o.Erase(span)
	}
	for w := range b.Writes {
		if w.Delete {
			o.Delete(w.Key)
		} else {
			o.Set(w.Key, w.Value)
		}
	}
}
