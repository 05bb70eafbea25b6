package freshet_test

import (
	"context"
	"fmt"

	"github.com/freshetdb/freshet"
)

func openSquares() (*freshet.DB, *freshet.View[int]) {
	db := must(freshet.Open(":memory:"))
	must(db.Exec(context.Background(), `
		CREATE TABLE squares (n int PRIMARY KEY, square int);
		INSERT INTO squares SELECT n, n * n FROM generate_series(1, 10) n`))
	return db, must(freshet.NewView[int](db, "SELECT square FROM squares WHERE n = $1"))
}

func ExampleView_Pin() {
	ctx := context.Background()
	db, square := openSquares()
	defer db.Close()
	fmt.Println(square.Pin(ctx, 3))
	fmt.Println(square.GetMany(ctx, freshet.Args{4}, freshet.Args{5}))
	fmt.Println(must(square.Counts(ctx)).FillRatio)
	db.Evict()
	fmt.Println(square.ResidentKeys())
	// Output:
	// <nil>
	// [[16] [25]] <nil>
	// 0.3
	// [[3]] <nil>
}

func ExampleView_Read() {
	ctx := context.Background()
	db, square := openSquares()
	defer db.Close()
	must(square.Get(ctx, 2))
	now := must(square.Read(ctx, freshet.ReadOptions{Consistency: freshet.Immediate}, freshet.Args{2}, freshet.Args{3}))
	fmt.Println(now.State, now.Results[0].Rows, "missing", now.Missing)
	whole := must(now.Wait(ctx))
	fmt.Println(whole.State, whole.Results[0].Rows, whole.Results[1].Rows)
	// Output:
	// partial [4] missing [[3]]
	// complete [4] [9]
}

func ExampleDB_Snapshot() {
	ctx := context.Background()
	db, square := openSquares()
	defer db.Close()
	total := must(freshet.NewView[int](db, "SELECT sum(square) FROM squares"))
	snapshot := must(db.Snapshot())
	defer snapshot.Close()
	must(db.Exec(ctx, "DELETE FROM squares WHERE n = 10"))
	fmt.Println(must(square.GetAt(ctx, snapshot, 10)), must(total.GetAt(ctx, snapshot)))
	// Output: [100] [385]
}
