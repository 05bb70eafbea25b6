package sqldriver_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	"github.com/freshetdb/freshet"
	"github.com/freshetdb/freshet/sqldriver"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	db, err := sql.Open("freshet", ":memory:")
	check(err)
	defer db.Close()

	_, err = db.Exec("CREATE TABLE notes (id serial PRIMARY KEY, body text)")
	check(err)
	var id int
	check(db.QueryRow("INSERT INTO notes (body) VALUES ($1) RETURNING id", "hello").Scan(&id))
	fmt.Println(id)
	// Output: 1
}

func ExampleNewConnector() {
	live, err := freshet.Open(":memory:")
	check(err)
	defer live.Close()
	db := sql.OpenDB(sqldriver.NewConnector(live))
	defer db.Close()

	_, err = db.Exec("CREATE TABLE notes (body text); INSERT INTO notes VALUES ('hello')")
	check(err)
	notes, err := freshet.NewView[string](live, "SELECT body FROM notes")
	check(err)
	fmt.Println(notes.Get(context.Background()))
	// Output: [hello] <nil>
}
