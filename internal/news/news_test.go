package news_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/news"
	"github.com/freshetdb/freshet/internal/value"
)

func load(t *testing.T, size news.Size, progress func(int64)) (query func(sql string) []value.Row) {
	t.Helper()
	e, err := engine.Open(engine.Memory, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	if err := news.Load(t.Context(), e, size, progress); err != nil {
		t.Fatal(err)
	}
	return func(sql string) (rows []value.Row) {
		t.Helper()
		result, err := e.NewSession().Script(t.Context(), strings.ReplaceAll(sql, "$1", "1"))
		if err != nil {
			t.Fatal(err)
		}
		for row := range result.Rows.Rows() {
			rows = append(rows, row.Unpack(nil))
		}
		return rows
	}
}

func TestLoad(t *testing.T) {
	size := news.Size{Users: 30, Stories: 300, Votes: 20_001, Comments: 900}
	var reports []int64
	query := load(t, size, func(rows int64) { reports = append(reports, rows) })
	if want := []int64{30, 330, 20_330, 20_331, size.Rows()}; !slices.Equal(reports, want) {
		t.Errorf("progress was %v, want %v", reports, want)
	}
	for from, want := range map[string]int64{
		"users": size.Users,
		"stories JOIN users u ON u.id = author_id":                                        size.Stories,
		"votes JOIN users u ON u.id = user_id JOIN stories s ON s.id = story_id":          size.Votes,
		"comments c JOIN users u ON u.id = c.author_id JOIN stories s ON s.id = story_id": size.Comments,
	} {
		if got := query("SELECT count(*) FROM " + from)[0][0].Int(); got != want {
			t.Errorf("%s has %d rows, want %d", from, got, want)
		}
	}
	front, story, thread := query(news.Front), query(news.Story), query(news.Thread)
	if len(front) != 20 || len(thread) != 20 {
		t.Fatalf("the front page has %d rows and the thread %d, want 20", len(front), len(thread))
	}
	if top := (value.Row{story[0][0], story[0][1], story[0][3]}); !front[0].Identical(top) {
		t.Errorf("story %d leads the front page with %d votes, want story 1 with %d",
			front[0][0].Int(), front[0][2].Int(), top[2].Int())
	}
}

func TestSmallestSiteLoadsTheSameEachTime(t *testing.T) {
	first, second := load(t, news.AtScale(0), nil)(news.Story), load(t, news.AtScale(0), nil)(news.Story)
	if len(first) != 1 || !slices.EqualFunc(first, second, value.Row.Identical) {
		t.Errorf("got %v and then %v, want one row twice", first, second)
	}
}

func TestPopularityFollowsZipf(t *testing.T) {
	size := news.AtScale(0.01)
	draw, counts := size.Popular(7), make([]float64, size.Stories+1)
	for range 200_000 {
		counts[draw()]++
	}
	// 10 to the power of 1.08 is 12.0.
	if ratio := counts[1] / counts[10]; counts[0] > 0 || ratio < 11.3 || ratio > 12.8 {
		t.Errorf("story 0 was drawn %v times, and story 1 %.1f times as often as story 10", counts[0], ratio)
	}
}
