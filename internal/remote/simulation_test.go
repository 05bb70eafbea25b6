package remote_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/freshetdb/freshet/evict"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/sourcetest"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/source"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
	histories = flag.Uint64("histories", 10, "how many histories to run")
)

// queries that start with id and rev show rows as of some change, and the others are only compared.
var queries = []string{
	"SELECT id, rev, name FROM people WHERE id = 1",
	"SELECT id, rev FROM people WHERE id IN (1, 2, 3, 40)",
	"SELECT id, rev FROM people WHERE team = 1",
	"SELECT id, rev FROM people WHERE team IS NULL",
	"SELECT id, rev FROM people WHERE team IN (0, 2) AND score >= 3 AND score < 8",
	"SELECT id, rev FROM people WHERE team <> 1 AND score IS NOT NULL AND name LIKE 'a%'",
	"SELECT id, rev FROM people WHERE id = 2 OR team = 0",
	"SELECT id, rev FROM people ORDER BY score DESC, id LIMIT 3",
	"SELECT id, rev FROM people WHERE team = 1 ORDER BY name, id DESC LIMIT 2 OFFSET 1",
	"SELECT id, rev FROM people WHERE id % 5 = 0 ORDER BY score NULLS FIRST, id LIMIT 2",
	"SELECT id, rev FROM people ORDER BY score, id * -1 LIMIT 2",
	"SELECT id, rev FROM people ORDER BY team FETCH FIRST 2 ROWS WITH TIES",
	"SELECT team, count(*), sum(score) FROM people GROUP BY team",
	"SELECT max(score) FROM people WHERE team = 2",
	"SELECT a.id, b.id, b.rev FROM people a JOIN people b ON b.id = a.score WHERE a.team = 2",
	"SELECT p.id, p.rev, n.id FROM notes n JOIN people p ON p.id = n.author",
	"SELECT n.id, p.name FROM notes n LEFT JOIN people p ON p.id = n.author ORDER BY n.id DESC LIMIT 3",
	"SELECT n.id, (SELECT count(*) FROM people p WHERE p.team = n.author % 3) FROM notes n",
	"SELECT n.id FROM notes n WHERE NOT EXISTS (SELECT FROM people p WHERE p.id = n.author)",
	"SELECT p.id, p.rev FROM people p WHERE EXISTS (SELECT FROM notes n WHERE n.author = p.id) ORDER BY p.score, p.id LIMIT 2",
	"WITH RECURSIVE r(id) AS (SELECT 1 UNION SELECT p.score FROM r JOIN people p USING (id)) SELECT * FROM r",
	`WITH RECURSIVE r(id, n) AS (SELECT 2, 0 UNION ALL (SELECT p.id, n + 1 FROM r JOIN people p ON p.team = r.id % 3 WHERE n < 2
		ORDER BY p.id LIMIT 2)) SELECT * FROM r`,
}

// A telling is how a source tells of its changes.
type telling int

const (
	promptly      telling = iota // before a reply can show them
	late                         // after a delay
	withPositions                // late, and replies have positions
	byInvalidating
	never
	tellings
)

// A faulty source is slow, fails and reorders its replies, and its stream breaks, until it is healed.
type faulty struct {
	sourcetest.People
	telling telling
	resumes bool

	mu      sync.Mutex // held while a prompt change is made and pushed
	rng     *rand.Rand
	healed  bool
	down    bool
	stream  source.Stream
	applied uint64
	cut     context.CancelFunc
}

func (f *faulty) roll(n int) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.rng.IntN(n)
}

func (f *faulty) dawdle(ctx context.Context) {
	select {
	case <-time.After(time.Duration(f.roll(30)*f.roll(4)) * time.Millisecond):
	case <-ctx.Done():
	}
}

func (f *faulty) load(ctx context.Context, read func() (source.Reply, error)) (source.Reply, error) {
	f.dawdle(ctx)
	f.mu.Lock()
	reply, _ := read()
	fault, healed, down := f.rng.IntN(25), f.healed, f.down
	f.mu.Unlock()
	switch f.dawdle(ctx); {
	case healed:
	case down || fault < 2:
		return source.Reply{}, errors.New("out of order")
	case fault == 2:
		<-ctx.Done()
	case fault == 3:
		panic("out of sorts")
	}
	return reply, nil
}

func (f *faulty) LoadKeys(ctx context.Context, keys source.Keys) (source.Reply, error) {
	return f.load(ctx, func() (source.Reply, error) { return f.People.LoadKeys(ctx, keys) })
}

func (f *faulty) LoadSubset(ctx context.Context, subset source.Subset) (source.Reply, error) {
	return f.load(ctx, func() (source.Reply, error) { return f.People.LoadSubset(ctx, subset) })
}

type watched struct{ *faulty }

func (f watched) Watch(ctx context.Context, stream source.Stream) error {
	ctx, cut := context.WithCancel(ctx)
	defer cut()
	f.mu.Lock()
	position := f.Position()
	if f.resumes && stream.Position() != 0 {
		position = stream.Position()
	}
	err := stream.Start(position)
	f.stream, f.cut, f.applied = stream, cut, position
	f.mu.Unlock()
	if f.telling == promptly || f.telling == byInvalidating {
		<-ctx.Done()
	}
	for err == nil {
		changes := f.After(ctx, position)
		if f.dawdle(ctx); ctx.Err() != nil {
			break
		}
		position++
		err = sourcetest.Push(stream, position, changes...)
		f.set(func() { f.applied = position })
	}
	return err
}

func (f *faulty) set(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *faulty) write(rows ...source.Row) {
	f.mu.Lock()
	defer f.mu.Unlock()
	position, changes := f.Write(rows...)
	changes = slices.Clone(changes)
	for i := 0; f.telling == byInvalidating && i < len(changes); i++ {
		changes[i].Kind = source.Invalidate
	}
	if f.stream != nil && (f.telling == promptly || f.telling == byInvalidating) {
		_ = sourcetest.Push(f.stream, position, changes...) // a stream that has ended takes nothing
	}
}

// A history runs random writes, reads and faults against a database, and the writes against a model with local tables.
type history struct {
	*testing.T
	rng       *rand.Rand
	source    *faulty
	db, model *engine.Engine
	// forward says that no row may go back, and exact that a result must be the source's at one position.
	forward, exact bool

	mu      sync.Mutex
	newest  map[string]int      // the highest rev shown, by id
	answers map[string][]string // of the model, by query and position
	shown   map[string]string   // by the subscription to each query
}

func TestFaultySourcesAgreeWithAModel(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { newHistory(t, seed).run() })
		})
	}
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func newHistory(t *testing.T, seed uint64) *history {
	rng := rand.New(rand.NewPCG(seed, 0))
	f := &faulty{telling: telling(seed % uint64(tellings)), rng: rand.New(rand.NewPCG(seed, 1))}
	versioned := seed/uint64(tellings)%2 == 0
	f.Positions, f.PageSize = f.telling == withPositions, pick(rng, 0, 0, 3)
	f.resumes = (f.telling == late || f.telling == withPositions) && rng.IntN(3) > 0
	config := source.Config{
		Timeout: time.Second, Concurrency: pick(rng, 1, 8), BatchSize: pick(rng, 2, 100), Attempts: pick(rng, 1, 3),
		Backoff: 10 * time.Millisecond, MaxBackoff: 200 * time.Millisecond, BreakerCooldown: 300 * time.Millisecond,
		Paging: pick(rng, source.ByCursor, source.ByOffset), Reconstruction: pick(rng, source.Upquery, source.Reload, source.Lazy),
	}
	var attached source.Source = watched{f}
	if f.telling == never {
		attached, config.RefreshEvery = f, pick(rng, 0, 20*time.Second)
	}
	t.Logf("telling %d, versioned %v, resumes %v, pages of %d, %+v", f.telling, versioned, f.resumes, f.PageSize, config)
	h := &history{
		T: t, rng: rng, source: f, forward: versioned || f.telling != late, exact: f.Positions && rng.IntN(2) == 0,
		newest: map[string]int{}, answers: map[string][]string{}, shown: map[string]string{},
	}
	h.model = open(t, engine.Options{}, "CREATE TABLE people "+sourcetest.Columns, notes)
	for id := range int64(25) {
		h.change(id)
	}
	h.db = open(t, engine.Options{
		Sources: []engine.SourceAttachment{{Name: "far", Source: attached, Config: config}},
		MaxKeys: pick(rng, 0, 1), Chunk: pick(rng, 0, 2), Invariants: true,
		Eviction: engine.EvictionOptions{Policy: pick(rng, evict.LRU, evict.LFU, evict.Random, evict.Generational, evict.Cost), TotalKeys: pick(rng, 0, 4)},
		Updates:  engine.UpdateModes{Default: engine.UpdateMode{Kind: pick(rng, engine.Tuple, engine.Batch, engine.Adaptive)}},
	}, people(versioned), notes)
	return h
}

// change writes rows at the source and in the model.
func (h *history) change(ids ...int64) {
	var rows []source.Row
	rev := h.source.Position() + 1
	for _, id := range ids {
		run(h, h.model, fmt.Sprint("DELETE FROM people WHERE id = ", id))
		if h.rng.IntN(5) == 0 {
			rows = append(rows, sourcetest.Gone(id))
			continue
		}
		team, name, score := pick[any](h.rng, 0, 1, 2, nil), pick(h.rng, "ann", "abe", "bo", "cy"), pick[any](h.rng, nil, h.rng.IntN(10), h.rng.IntN(10))
		rows = append(rows, sourcetest.Person(id, team, name, score))
		values := strings.ReplaceAll(fmt.Sprintf("(%d, %v, '%s', %v, %d)", id, team, name, score, rev), "<nil>", "NULL")
		run(h, h.model, "INSERT INTO people VALUES "+values)
	}
	h.mu.Lock()
	for _, q := range queries {
		if h.exact && !strings.Contains(q, "notes") {
			h.answers[q] = append(h.answers[q], run(h, h.model, q))
		}
	}
	h.mu.Unlock()
	h.source.write(rows...)
}

func (h *history) run() {
	ctx, stop := context.WithCancel(h.Context())
	var readers, subscribers sync.WaitGroup
	defer subscribers.Wait()
	defer stop()
	for _, q := range queries {
		if h.rng.IntN(3) == 0 {
			h.shown[q] = "nothing"
		}
	}
	for _, q := range slices.Sorted(maps.Keys(h.shown)) {
		subscribers.Go(func() { h.subscribe(ctx, q) })
	}
	for range 4 {
		h.source.set(func() { h.source.healed = false })
		for range 40 {
			h.act(&readers)
			time.Sleep(time.Duration(h.rng.IntN(4)*h.rng.IntN(15)) * time.Millisecond)
		}
		h.source.set(func() { h.source.healed, h.source.down = true, false })
		readers.Wait()
		h.converge()
	}
	stop()
	subscribers.Wait()
	h.db.Evict()
	time.Sleep(time.Second)
	if s := h.db.Stats(); s.Entries != 0 || s.Sources["far"].InFlight != 0 || s.Sources["far"].Stale {
		h.Errorf("with nothing read there are %d entries, and the source has %+v", s.Entries, s.Sources["far"])
	}
}

func (h *history) act(readers *sync.WaitGroup) {
	switch n := h.rng.IntN(40); {
	case n < 12:
		id := h.rng.Int64N(1 + h.rng.Int64N(30))
		h.change(pick(h.rng, []int64{id}, []int64{id, id + 1, id + 7})...)
	case n < 16:
		sql := fmt.Sprintf("DELETE FROM notes WHERE id = %d; INSERT INTO notes VALUES (%[1]d, %d)", h.rng.IntN(8), h.rng.IntN(30))
		run(h, h.db, sql)
		run(h, h.model, sql)
	case n < 19:
		h.db.Evict()
	case n == 19:
		h.source.set(func() { h.source.down = !h.source.down })
	case n == 20 && !h.exact: // rows that are loaded while the stream is down are ahead of the others
		h.source.set(func() {
			if h.source.cut != nil {
				h.source.cut()
			}
		})
	default:
		q, once, patience := pick(h.rng, queries...), h.rng.IntN(3) == 0, pick(h.rng, 20*time.Millisecond, time.Minute, time.Minute)
		readers.Go(func() { h.read(q, once, patience) })
	}
}

// read goes through an entry, or with once through the executor.
func (h *history) read(q string, once bool, patience time.Duration) {
	ctx, cancel := context.WithTimeout(h.Context(), patience)
	defer cancel()
	var from uint64
	h.source.set(func() { from = h.source.applied })
	before := h.seen()
	rows, err := ask(ctx, h.db, q, once)
	if err != nil {
		if code := sqlerr.From(err).Code; code[:2] != "HV" && (code != sqlerr.QueryCanceled || patience == time.Minute) {
			h.Errorf("%s: %v", q, err)
		}
		return
	}
	h.observe(q, rows, before)
	h.mu.Lock()
	defer h.mu.Unlock()
	if answers := h.answers[q]; answers != nil && !once && !slices.Contains(answers[max(from, 1)-1:], rows) {
		h.Errorf("%s gave %s, which it was at no position from %d: %q", q, rows, from, answers[max(from, 1)-1:])
	}
}

func (h *history) seen() map[string]int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return maps.Clone(h.newest)
}

func (h *history) observe(q, rows string, before map[string]int) {
	if !h.forward || !strings.HasPrefix(q, "SELECT id, rev") && !strings.HasPrefix(q, "SELECT p.id, p.rev") {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for row := range strings.FieldsSeq(rows) {
		fields := strings.Split(row, ",")
		id := fields[0]
		rev, _ := strconv.Atoi(fields[1])
		if h.newest[id] = max(h.newest[id], rev); rev < before[id] {
			h.Errorf("%s took row %s back from %d to %d", q, id, before[id], rev)
		}
	}
}

func (h *history) subscribe(ctx context.Context, q string) {
	var version uint64
	for u := range updates(ctx, h, h.db, q) {
		rows := text(u.Result)
		if u.Err != nil {
			rows = u.Err.Error()
		} else {
			h.observe(q, rows, nil)
		}
		if u.Version < version {
			h.Errorf("%s went from version %d to %d", q, version, u.Version)
		}
		h.mu.Lock()
		version, h.shown[q] = u.Version, rows
		h.mu.Unlock()
	}
}

// converge requires that, once the source is well, nothing has been lost.
func (h *history) converge() {
	time.Sleep(15 * time.Second)
	if s := h.db.Options().Sources[0].Config; s.RefreshEvery > 0 {
		time.Sleep(2 * s.RefreshEvery)
	} else if h.source.telling == never || s.Reconstruction == source.Lazy && h.db.Stats().Sources["far"].Stale {
		must(h, h.db.RefreshSource("far"))
		time.Sleep(15 * time.Second)
	}
	if h.db.Stats().Sources["far"].Stale {
		h.Error("the source stays stale")
	}
	h.mu.Lock()
	shown := maps.Clone(h.shown)
	h.mu.Unlock()
	for _, q := range queries {
		want := run(h, h.model, q)
		if got, ok := shown[q]; ok && got != want {
			h.Fatalf("%s\nis shown as %s\nand should be %s", q, got, want)
		}
		for _, once := range []bool{false, true} {
			if h.rng.IntN(2) == 0 {
				continue
			}
			if got, err := ask(h.Context(), h.db, q, once); err != nil || got != want {
				h.Fatalf("%s (once: %v)\ngives %s %v\nand should give %s", q, once, got, err, want)
			}
		}
	}
}
