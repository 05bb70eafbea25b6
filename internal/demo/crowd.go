package demo

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/news"
	"github.com/freshetdb/freshet/internal/value"
)

// What the crowd does in each round.
const (
	roundTime     = 20 * time.Millisecond
	readsPerRound = 200
	steadyVotes   = 20 // for stories by their popularity
	trendVotes    = 10 // for each trend
	trends        = 3
)

// Each vote retires the oldest, so that stories fall too, and the demo can run for days in the same memory.
const (
	castVote   = news.Vote + " ON CONFLICT DO NOTHING"
	retireVote = "DELETE FROM votes WHERE id = $1"
)

// A trend is a story that gets a run of votes. Votes by popularity alone would never change the order.
type trend struct{ story, votesLeft int64 }

// A crowd reads stories and votes for them.
type crowd struct {
	votes   atomic.Int64
	failure atomic.Pointer[error] // of the last round

	session    *engine.Session
	statements map[string]*engine.Prepared
	size       news.Size
	page       *frontPage
	random     *rand.Rand
	popular    func() int64
	trends     [trends]trend
}

func newCrowd(e *engine.Engine, size news.Size, page *frontPage) *crowd {
	c := &crowd{
		session: e.NewSession(), statements: map[string]*engine.Prepared{}, size: size, page: page,
		random: rand.New(rand.NewPCG(4, 5)), popular: size.Popular(6),
	}
	c.failure.Store(new(error))
	return c
}

func (c *crowd) trouble() error { return *c.failure.Load() }

// run goes on after an error, which the user's own SQL may have caused and may mend.
func (c *crowd) run(ctx context.Context) {
	defer c.session.Close()
	ticker := time.NewTicker(roundTime)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := c.round(ctx)
		if err != nil {
			clear(c.statements)
		}
		if ctx.Err() == nil {
			c.failure.Store(&err)
		}
	}
}

func (c *crowd) round(ctx context.Context) (err error) {
	for i := 0; i < steadyVotes && err == nil; i++ {
		err = c.vote(ctx, c.popular())
	}
	for i := 0; i < trends*trendVotes && err == nil; i++ {
		t := &c.trends[i%trends]
		if t.votesLeft--; t.votesLeft < 0 {
			*t = c.nextTrend()
		}
		err = c.vote(ctx, t.story)
	}
	for i := 0; i < readsPerRound && err == nil; i++ {
		if err = c.execute(ctx, [...]string{news.Story, news.Thread}[i%2], c.popular()); err == nil {
			_, err = c.session.Sync(ctx)
		}
	}
	return err
}

// nextTrend picks a story on the front page or an unknown one, and gives it the votes to overtake another.
func (c *crowd) nextTrend() trend {
	const leaders, leastVotes = 2, 100 // the leaders are too far ahead to be worth chasing
	stories := c.page.latest.Load().stories
	climber := story{id: 1 + c.random.Int64N(c.size.Stories)}
	if len(stories) <= leaders+1 {
		return trend{climber.id, leastVotes}
	}
	rank := len(stories)
	if c.random.IntN(3) > 0 {
		rank = leaders + 1 + c.random.IntN(rank-leaders-1)
		climber = stories[rank]
	}
	rival := stories[max(leaders, rank-1-c.random.IntN(6))]
	// No run is longer than it takes to get onto the page, so that something moves every second or so.
	return trend{climber.id, min(rival.votes-climber.votes, stories[len(stories)-1].votes) + leastVotes}
}

func (c *crowd) vote(ctx context.Context, story int64) error {
	oldest := c.votes.Load() + 1
	if err := c.execute(ctx, castVote, oldest+c.size.Votes, story); err != nil {
		return err
	}
	if err := c.execute(ctx, retireVote, oldest); err != nil {
		return err
	}
	_, err := c.session.Sync(ctx)
	if err == nil {
		c.votes.Add(1)
	}
	return err
}

func (c *crowd) execute(ctx context.Context, sql string, numbers ...int64) (err error) {
	params, p := make(value.Row, len(numbers)), c.statements[sql]
	for i, n := range numbers {
		params[i] = value.Int(n)
	}
	if p == nil {
		if p, err = c.session.Prepare(sql, []*value.Type{value.Int8, value.Int8}[:len(params)]); err != nil {
			return err
		}
		c.statements[sql] = p
	}
	_, err = c.session.Execute(ctx, p, params)
	return err
}
