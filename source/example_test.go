package source_test

import (
	"context"
	"fmt"

	"github.com/freshetdb/freshet"
	"github.com/freshetdb/freshet/source"
)

// A directory stands for a service that has its users' names, and tells of new ones.
type directory struct{ renamed chan source.Row }

func (directory) LoadKeys(_ context.Context, keys source.Keys) (reply source.Reply, _ error) {
	fmt.Println("loading", keys.Keys)
	for _, key := range keys.Keys {
		reply.Rows = append(reply.Rows, source.Row{"id": key["id"], "name": fmt.Sprint("user ", key["id"])})
	}
	return reply, nil
}

func (d directory) Watch(ctx context.Context, stream source.Stream) error {
	err := stream.Start(0)
	for err == nil {
		select {
		case row := <-d.renamed:
			tx := stream.Begin()
			tx.Write(source.Change{Table: "users", Kind: source.Put, Row: row})
			err = tx.Commit(0)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func Example() {
	ctx, users := context.Background(), directory{make(chan source.Row)}
	db, err := freshet.Open(":memory:", freshet.WithSource("directory", users, source.Config{}))
	if err != nil {
		panic(err)
	}
	defer db.Close()
	if _, err := db.Exec(ctx, `
		CREATE FOREIGN TABLE users (id int PRIMARY KEY, name text NOT NULL) SERVER directory;
		CREATE TABLE posts (id int PRIMARY KEY, author int, title text);
		INSERT INTO posts VALUES (1, 7, 'Thaw'), (2, 8, 'Flood'), (3, 7, 'Ebb')`); err != nil {
		panic(err)
	}
	type Post struct{ Title, Name string }
	posts, err := freshet.NewView[Post](db, "SELECT title, name FROM posts JOIN users ON users.id = author ORDER BY posts.id")
	if err != nil {
		panic(err)
	}
	for update, err := range posts.Watch(ctx) {
		if fmt.Println(update.Rows); err != nil || update.Rows[0].Name == "Ada" {
			break
		}
		users.renamed <- source.Row{"id": 7, "name": "Ada"}
	}
	// Output:
	// loading [map[id:7] map[id:8]]
	// [{Thaw user 7} {Flood user 8} {Ebb user 7}]
	// [{Thaw Ada} {Flood user 8} {Ebb Ada}]
}
