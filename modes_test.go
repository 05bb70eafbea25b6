package freshet_test

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/freshetdb/freshet"
)

func ExampleWithUpdateMode() {
	ctx := context.Background()
	db, _ := freshet.Open(":memory:", freshet.WithUpdateMode(freshet.MicroBatch{Size: 10, Window: time.Minute}, "likes"))
	defer db.Close()
	_, _ = db.Exec(ctx, "CREATE TABLE likes (n int); INSERT INTO likes VALUES (0)")

	var writers sync.WaitGroup
	for range 10 {
		writers.Go(func() { _, _ = db.Exec(ctx, "UPDATE likes SET n = n + 1") })
	}
	writers.Wait()
	s := db.Stats().Updates
	fmt.Println(s.Changes, "changes were maintained as", s.Changes-s.Cancelled)

	_, err := freshet.Open(":memory:", freshet.WithUpdateMode(freshet.Adaptive{Throughput: -1}))
	fmt.Println(err != nil)
	// Output:
	// 10 changes were maintained as 1
	// true
}
