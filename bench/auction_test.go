package bench

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/live"
)

const auctionSchema = `
	CREATE TABLE people (id bigint PRIMARY KEY, name text NOT NULL);
	CREATE TABLE auctions (id bigint PRIMARY KEY, seller bigint NOT NULL, category int NOT NULL, item text NOT NULL);
	CREATE TABLE bids (id bigint PRIMARY KEY, auction bigint NOT NULL, bidder bigint NOT NULL, price bigint NOT NULL);
	CREATE INDEX ON auctions (seller);
	CREATE INDEX ON bids (auction)`

var auctionQueries = []struct{ name, sql string }{
	{"NoQuery", ""},
	{"AverageWinningBid", `SELECT category, avg(price) FROM (
		SELECT a.category, max(b.price) AS price FROM auctions a JOIN bids b ON b.auction = a.id GROUP BY a.id
	) winning GROUP BY category`},
	{"HottestItems", `SELECT a.item, hot.bids FROM auctions a
		JOIN (SELECT auction, count(*) AS bids FROM bids GROUP BY auction) hot ON hot.auction = a.id
		ORDER BY hot.bids DESC, a.id LIMIT 10`},
	{"BidsWithSellers", `SELECT b.id, b.price, a.item, p.name
		FROM bids b JOIN auctions a ON a.id = b.auction JOIN people p ON p.id = a.seller`},
}

const (
	commitRows   = 1000
	commitsAhead = 100  // before the query starts
	commitsTimed = 1000 // a million changes
)

// An auctionStream makes commits of 2% new people, 6% new auctions and 92% bids, each on one of the last 1,000 auctions.
type auctionStream struct {
	rng                    *rand.Rand
	people, auctions, bids int
}

// next returns a commit as COPY data for people, auctions and bids.
func (s *auctionStream) next() (tables [3][]byte) {
	for i := range commitRows {
		switch {
		case i%50 == 0:
			s.people++
			tables[0] = fmt.Appendf(tables[0], "%d\tperson %d\n", s.people, s.people)
		case i%50 <= 3:
			s.auctions++
			tables[1] = fmt.Appendf(tables[1], "%d\t%d\t%d\tlot %d\n", s.auctions, 1+s.rng.IntN(s.people), s.rng.IntN(20), s.auctions)
		default:
			s.bids++
			auction := s.auctions - s.rng.IntN(min(s.auctions, 1000))
			tables[2] = fmt.Appendf(tables[2], "%d\t%d\t%d\t%d\n", s.bids, auction, 1+s.rng.IntN(s.people), s.rng.IntN(1_000_000))
		}
	}
	return tables
}

func auctionCommits(n int) [][3][]byte {
	stream := auctionStream{rng: rand.New(rand.NewPCG(1, 1))}
	commits := make([][3][]byte, n)
	for i := range commits {
		commits[i] = stream.next()
	}
	return commits
}

// BenchmarkAuction streams a million rows into the memory store under one subscribed query. The rate includes parsing
// and storing the rows, which NoQuery measures alone.
func BenchmarkAuction(b *testing.B) {
	commits := auctionCommits(commitsAhead + commitsTimed)
	for _, q := range auctionQueries {
		b.Run(q.name, func(b *testing.B) {
			b.StopTimer()
			for range b.N {
				state := runAuction(b, q.sql, commits[:commitsAhead], commits[commitsAhead:], b.StartTimer, b.StopTimer)
				b.ReportMetric(float64(state), "state-bytes")
			}
			b.ReportMetric(float64(b.N*commitsTimed*commitRows)/b.Elapsed().Seconds(), "changes/s")
		})
	}
}

func TestAuctionQueriesAreMaintained(t *testing.T) {
	commits := auctionCommits(20)
	for _, q := range auctionQueries[1:] {
		if runAuction(t, q.sql, commits[:15], commits[15:], func() {}, func() {}) == 0 {
			t.Errorf("%s holds no state", q.name)
		}
	}
}

// runAuction returns the bytes that the query holds at the end, having checked its result against the executor's.
func runAuction(t testing.TB, query string, ahead, timed [][3][]byte, start, stop func()) (stateBytes int64) {
	db, err := engine.Open(engine.Memory, engine.Options{Budget: 2 << 30})
	must(t, err)
	defer db.Close()
	s := db.NewSession()
	_, err = s.Script(t.Context(), auctionSchema)
	must(t, err)
	copyIn(t, s, ahead)
	if query == "" {
		start()
		copyIn(t, s, timed)
		stop()
		return 0
	}

	p, err := s.Prepare(query, nil)
	must(t, err)
	p.Named = true
	sub, err := s.Subscribe(p, nil)
	must(t, err)
	_, err = sub.Next(t.Context())
	must(t, err)
	ended := make(chan error, 1)
	go func() {
		var err error
		for err == nil {
			_, err = sub.Next(t.Context())
		}
		ended <- err
	}()
	start()
	copyIn(t, s, timed)
	// A read waits for any maintenance that a commit left unfinished.
	maintained, err := s.Run(t.Context(), p, nil)
	stop()
	must(t, err)
	if len(ended) > 0 {
		t.Fatal(<-ended)
	}
	stateBytes = db.Stats().Bytes

	_, err = s.Script(t.Context(), "BEGIN ISOLATION LEVEL REPEATABLE READ")
	must(t, err)
	rerun, err := s.Run(t.Context(), p, nil)
	must(t, err)
	if s.Close(); maintained.Count == 0 || len(live.Patch(maintained.Rows, rerun.Rows)) > 0 {
		t.Fatalf("the %d maintained rows are not the executor's %d", maintained.Count, rerun.Count)
	}
	return stateBytes
}

func copyIn(t testing.TB, s *engine.Session, commits [][3][]byte) {
	for _, tables := range commits {
		next := 0
		s.CopyIn = func(int, bool) (io.Reader, error) {
			next++
			return bytes.NewReader(tables[next-1]), nil
		}
		_, err := s.Script(t.Context(), "COPY people FROM STDIN; COPY auctions FROM STDIN; COPY bids FROM STDIN")
		must(t, err)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
