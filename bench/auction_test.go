package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/freshetdb/freshet/internal/engine"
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

// BenchmarkAuction streams a million rows into the memory store under one subscribed query. The rate includes parsing
// and storing the rows, which NoQuery measures alone.
func BenchmarkAuction(b *testing.B) {
	stream := auctionStream{rng: rand.New(rand.NewPCG(1, 1))}
	commits := make([][3][]byte, commitsAhead+commitsTimed)
	for i := range commits {
		commits[i] = stream.next()
	}
	for _, q := range auctionQueries {
		b.Run(q.name, func(b *testing.B) {
			for range b.N {
				b.ReportMetric(float64(runAuction(b, q.sql, commits)), "state-bytes")
			}
			b.ReportMetric(float64(b.N*commitsTimed*commitRows)/b.Elapsed().Seconds(), "changes/s")
		})
	}
}

func runAuction(b *testing.B, query string, commits [][3][]byte) (stateBytes int64) {
	b.StopTimer()
	db, err := engine.Open(engine.Memory, engine.Options{Budget: 2 << 30})
	must(b, err)
	defer db.Close()
	s := db.NewSession()
	_, err = s.Script(b.Context(), auctionSchema)
	must(b, err)
	copyIn(b, s, commits[:commitsAhead])

	ctx, hangUp := context.WithCancel(b.Context())
	defer hangUp()
	ended := make(chan error, 1)
	if query != "" {
		p, err := s.Prepare(query, nil)
		must(b, err)
		sub, err := s.Subscribe(p, nil)
		must(b, err)
		_, err = sub.Next(ctx)
		must(b, err)
		go func() {
			for err == nil {
				_, err = sub.Next(ctx)
			}
			ended <- err
		}()
	}
	b.StartTimer()
	copyIn(b, s, commits[commitsAhead:])
	if query != "" {
		// A read waits for any maintenance that a commit left unfinished.
		p, err := s.Prepare(query, nil)
		must(b, err)
		p.Named = true
		_, err = s.Run(ctx, p, nil)
		must(b, err)
	}
	b.StopTimer()
	if len(ended) > 0 {
		b.Fatal(<-ended)
	}
	return db.Stats().Bytes
}

func copyIn(b *testing.B, s *engine.Session, commits [][3][]byte) {
	for _, tables := range commits {
		next := 0
		s.CopyIn = func(int, bool) (io.Reader, error) {
			next++
			return bytes.NewReader(tables[next-1]), nil
		}
		_, err := s.Script(b.Context(), "COPY people FROM STDIN; COPY auctions FROM STDIN; COPY bids FROM STDIN")
		must(b, err)
	}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
