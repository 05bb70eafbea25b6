package demo

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/news"
	"github.com/freshetdb/freshet/internal/value"
)

type story struct {
	id, votes int64
	title     string
}

// An edition is the front page at one version.
type edition struct {
	stories []story
	err     error
}

// A frontPage is a subscription whose latest result any goroutine may read.
type frontPage struct {
	subscription *engine.Subscription
	latest       atomic.Pointer[edition]
}

// followFrontPage returns a page that has its first edition. The caller must go on to follow it.
func followFrontPage(ctx context.Context, e *engine.Engine) (*frontPage, error) {
	session := e.NewSession()
	defer session.Close()
	query, err := session.Prepare(news.Front, nil)
	if err != nil {
		return nil, err
	}
	page := new(frontPage)
	if page.subscription, err = session.Subscribe(query, nil); err != nil {
		return nil, err
	}
	if err := page.next(ctx); err != nil {
		page.subscription.Close()
		return nil, err
	}
	return page, nil
}

func (p *frontPage) follow(ctx context.Context) (err error) {
	defer p.subscription.Close()
	for err == nil {
		err = p.next(ctx)
	}
	return err
}

var errAltered = errors.New("the front page's columns have changed type")

// next expects anything, since the demo invites its user to run SQL.
func (p *frontPage) next(ctx context.Context) error {
	u, err := p.subscription.Next(ctx)
	if err != nil {
		return err
	}
	var e edition
	switch {
	case u.Err != nil:
		e.err = u.Err
	case !u.Columns[0].Type.Is(value.Int8) || u.Columns[1].Type.Category != value.CategoryString:
		e.err = errAltered
	default:
		for packed := range u.Rows.Rows() {
			row := packed.Unpack(make(value.Row, 0, 3))
			e.stories = append(e.stories, story{id: row[0].Int(), title: row[1].Str(), votes: row[2].Int()})
		}
	}
	p.latest.Store(&e)
	return nil
}
