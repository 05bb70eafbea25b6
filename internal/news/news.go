// Package news generates the workload of the demo and the benchmarks: a link aggregator on which a few stories get
// most of the votes, comments and reads.
package news

import "math/rand/v2"

// Schema creates the tables. In each, ids run from 1.
const Schema = `
CREATE TABLE users (id bigint PRIMARY KEY, name text NOT NULL);
CREATE TABLE stories (id bigint PRIMARY KEY, author_id bigint NOT NULL, title text NOT NULL, created_at bigint NOT NULL);
CREATE TABLE votes (id bigint PRIMARY KEY, story_id bigint NOT NULL, user_id bigint NOT NULL);
CREATE TABLE comments (
	id bigint PRIMARY KEY, story_id bigint NOT NULL, author_id bigint NOT NULL, body text NOT NULL, created_at bigint NOT NULL
);
CREATE INDEX ON votes (story_id);
CREATE INDEX ON comments (story_id, created_at, id);`

// The workload's statements.
const (
	// Story is the story with id $1, its author and its number of votes.
	Story = `SELECT s.id, s.title, u.name, count(v.id) AS votes
FROM stories s
JOIN users u ON u.id = s.author_id
LEFT JOIN votes v ON v.story_id = s.id
WHERE s.id = $1
GROUP BY s.id, s.title, u.name`

	// Thread is the 20 newest comments on story $1.
	Thread = `SELECT c.id, c.body, u.name
FROM comments c
JOIN users u ON u.id = c.author_id
WHERE c.story_id = $1
ORDER BY c.created_at DESC, c.id DESC
LIMIT 20`

	// Front is the 20 stories with most votes.
	Front = `SELECT s.id, s.title, t.votes
FROM stories s
JOIN (SELECT story_id, count(*) AS votes FROM votes GROUP BY story_id) t ON t.story_id = s.id
ORDER BY t.votes DESC, s.id
LIMIT 20`

	// Vote adds the vote with id $1 for story $2.
	Vote = `INSERT INTO votes VALUES ($1, $2, 1)`
)

// A Size is the rows of each table.
type Size struct{ Users, Stories, Votes, Comments int64 }

// AtScale returns a multiple of 10,000 users, 100,000 stories, 1,000,000 votes and 300,000 comments. No table is empty.
func AtScale(scale float64) Size {
	scaled := func(rows float64) int64 { return max(1, int64(rows*scale)) }
	return Size{Users: scaled(10e3), Stories: scaled(100e3), Votes: scaled(1e6), Comments: scaled(300e3)}
}

// Rows returns the rows of all tables together.
func (s Size) Rows() int64 { return s.Users + s.Stories + s.Votes + s.Comments }

// Popular returns a function for one goroutine that draws story ids by Zipf's law. Story 1 is the most popular.
func (s Size) Popular(seed uint64) func() int64 {
	const exponent = 1.08
	ranks := rand.NewZipf(rand.New(rand.NewPCG(seed, seed)), exponent, 1, uint64(s.Stories-1))
	return func() int64 { return int64(ranks.Uint64()) + 1 }
}
