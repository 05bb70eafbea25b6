package news

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"

	"github.com/freshetdb/freshet/internal/engine"
)

// batchRows bounds what one COPY holds in its transaction.
const batchRows = 20_000

// Load creates and fills the tables, with the same rows for the same size. Progress, if not nil, is told how many of
// size.Rows() are loaded.
func Load(ctx context.Context, e *engine.Engine, size Size, progress func(rows int64)) error {
	session := e.NewSession()
	defer session.Close()
	if _, err := session.Script(ctx, Schema); err != nil {
		return fmt.Errorf("create the news tables: %w", err)
	}
	g := &generator{random: rand.New(rand.NewPCG(1, 2)), popular: size.Popular(3), users: size.Users}
	session.CopyIn = func(int, bool) (io.Reader, error) { return bytes.NewReader(g.text), nil }
	var loaded int64
	for _, t := range []table{
		{"users", size.Users, g.user},
		{"stories", size.Stories, g.story},
		{"votes", size.Votes, g.vote},
		{"comments", size.Comments, g.comment},
	} {
		for first := int64(1); first <= t.rows; first += batchRows {
			g.batch(t, first, min(first+batchRows-1, t.rows))
			result, err := session.Script(ctx, "COPY "+t.name+" FROM STDIN")
			if err != nil {
				return fmt.Errorf("load %s: %w", t.name, err)
			}
			if loaded += result.Count; progress != nil {
				progress(loaded)
			}
		}
	}
	return nil
}

type table struct {
	name   string
	rows   int64
	fields func(id int64) // writes those after the id
}

// A generator writes rows in COPY's text format.
type generator struct {
	random  *rand.Rand
	popular func() int64
	users   int64
	text    []byte
}

func (g *generator) batch(t table, first, last int64) {
	g.text = g.text[:0]
	for id := first; id <= last; id++ {
		g.text = strconv.AppendInt(g.text, id, 10)
		t.fields(id)
		g.text = append(g.text, '\n')
	}
}

func (g *generator) user(id int64) {
	g.phrase(userName)
	g.text = strconv.AppendInt(g.text, id, 10)
}

func (g *generator) story(id int64) {
	g.number(g.someUser())
	g.phrase(title)
	g.number(id)
}

func (g *generator) vote(int64) {
	g.number(g.popular())
	g.number(g.someUser())
}

func (g *generator) comment(id int64) {
	g.number(g.popular())
	g.number(g.someUser())
	g.phrase(commentBody)
	g.number(id)
}

func (g *generator) someUser() int64 { return 1 + g.random.Int64N(g.users) }

func (g *generator) number(n int64) { g.text = strconv.AppendInt(append(g.text, '\t'), n, 10) }

func (g *generator) phrase(p phrase) {
	g.text = append(g.text, '\t')
	for _, choices := range p {
		g.text = append(g.text, choices[g.random.IntN(len(choices))]...)
	}
}
