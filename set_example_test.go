package freshet_test

import (
	"context"
	"fmt"

	"github.com/freshetdb/freshet"
)

func ExampleView_AsChanges() {
	ctx := context.Background()
	db := must(freshet.Open(":memory:"))
	defer db.Close()
	must(db.Exec(ctx, "CREATE TABLE scores (player text PRIMARY KEY, points int); INSERT INTO scores VALUES ('ann', 2), ('bo', 1)"))
	type Score struct {
		Player string
		Points int
	}
	ranking := must(freshet.NewView[Score](db, "SELECT player, points FROM scores ORDER BY points DESC"))
	for changes, err := range ranking.AsChanges().Watch(ctx) {
		if !changes.First {
			fmt.Printf("%+v %v\n", changes.List, err)
			break
		}
		fmt.Println(changes.Rows, "by", changes.Key)
		must(db.Exec(ctx, "UPDATE scores SET points = 5 WHERE player = 'bo'"))
	}
	// Output:
	// [{ann 2} {bo 1}] by [player]
	// [{Kind:update Row:{Player:bo Points:5} Previous:{Player:bo Points:1} From:1 To:0}] <nil>
}

func ExampleSet() {
	ctx := context.Background()
	db := must(freshet.Open(":memory:"))
	defer db.Close()
	must(db.Exec(ctx, "CREATE TABLE accounts (id int PRIMARY KEY, balance int); INSERT INTO accounts VALUES (0, 100), (1, 0)"))
	balance := must(freshet.NewView[int](db, "SELECT balance FROM accounts WHERE id = $1"))

	shown, screens := map[int]int{}, make(chan string)
	set := must(db.NewSet(freshet.SetOptions{Together: func(uint64) {
		if len(shown) == 2 {
			screens <- fmt.Sprint(shown)
		}
	}}))
	defer set.Close()
	for id := range 2 {
		must(balance.AsResults().Subscribe(set, func(u freshet.Update[int], err error) {
			if err == nil {
				shown[id] = u.Rows[0]
			}
		}, id))
	}
	fmt.Println(<-screens)
	must(db.Exec(ctx, "UPDATE accounts SET balance = balance + 30 * (2 * id - 1)"))
	fmt.Println(<-screens) // never one side of the transfer alone
	// Output:
	// map[0:100 1:0]
	// map[0:70 1:30]
}
