package simulation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/freshetdb/freshet/evict"
	"github.com/freshetdb/freshet/internal/bag"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/live"
	"github.com/freshetdb/freshet/internal/sqlerr"
	"github.com/freshetdb/freshet/internal/sqlgen"
	"github.com/freshetdb/freshet/internal/value"
)

// A config is what must not change any answer.
type config struct {
	Chunk, MaxKeys, BigJoin int
	Budget                  int64
	Policy                  string
	Mode                    engine.ModeKind
	Disk, Invariants        bool
	// Unfollowed leaves every other read without a subscription, which would keep its entry from being evicted.
	Unfollowed bool
	// Slow lets several commits pass between a subscriber's calls, so that their patches merge.
	Slow bool
	// Uncommitted has the executor read within the transaction that wrote.
	Uncommitted bool
}

func (c config) open() (*engine.Engine, error) {
	options := engine.Options{Chunk: c.Chunk, MaxKeys: c.MaxKeys, BigJoin: c.BigJoin, Budget: c.Budget, Invariants: c.Invariants}
	options.Updates.Default = engine.UpdateMode{Kind: c.Mode, Window: time.Microsecond, Throughput: 1}
	var err error
	if options.Eviction.Policy, err = evict.Named(cmp.Or(c.Policy, evict.LRU.Name)); err != nil {
		return nil, err
	}
	if c.Disk {
		options.Disk.FS = vfs.NewMem()
		return engine.Open("db", options)
	}
	return engine.Open(engine.Memory, options)
}

// guard is how long anything may take before it is taken to hang.
const guard = time.Minute

// A read is a query with one key.
type read struct {
	sqlgen.Step
	name     string
	key      []*string
	prepared *engine.Prepared
	params   value.Row

	subscription *engine.Subscription
	list         []string // as the subscription's patches have left it
	uncommitted  *answer  // what the last transaction read before it committed
	last         *answer  // what was right when the subscription was last asked
}

// A mismatch is the first difference from PostgreSQL.
type mismatch struct {
	way, subject string
	got, want    answer
}

func (m *mismatch) like(other *mismatch) bool {
	return m != nil && m.way == other.way && m.got.code == other.got.code && m.want.code == other.want.code
}

func (m *mismatch) String() string {
	return fmt.Sprintf("%s differs: %s\nFreshet:    %s\nPostgreSQL: %s", m.way, m.subject, m.got, m.want)
}

func (a answer) String() string {
	if a.code != "" {
		return a.code + " " + a.message
	}
	return fmt.Sprintf("%d rows %.600s", len(a.rows), strings.Join(a.rows, "  "))
}

func (a answer) agrees(b answer, inOrder bool) bool {
	if a.code != b.code || len(a.rows) != len(b.rows) {
		return false
	}
	return slices.Equal(a.rows, b.rows) ||
		!inOrder && slices.Equal(slices.Sorted(slices.Values(a.rows)), slices.Sorted(slices.Values(b.rows)))
}

type tally struct{ queries, invalid, abstained, results, nonEmpty, failing, comparisons, commits, refused int }

// A run is one script on one engine.
type run struct {
	*judge
	*tally
	config
	engine  *engine.Engine
	session *engine.Session
	reads   []*read
}

func (j *judge) play(script sqlgen.Script, c config, counts *tally) *mismatch {
	j.reset()
	e, err := c.open()
	if err != nil {
		j.Fatal(err)
	}
	defer e.Close()
	r := &run{judge: j, tally: counts, config: c, engine: e, session: e.NewSession()}
	checked := 0
	for i, step := range script {
		var m *mismatch
		switch step.Action {
		case sqlgen.Commit:
			m, checked = r.commit(step.SQL), 0
		case sqlgen.Evict:
			e.Evict()
			continue
		default:
			m = r.watch(fmt.Sprint("q", i), step)
		}
		// Queries that start together are checked together.
		if m == nil && (i+1 == len(script) || step.Action == sqlgen.Commit || !script[i+1].Action.Watches()) {
			m, checked = r.check(r.reads[checked:]), len(r.reads)
		}
		if m != nil {
			return m
		}
	}
	return nil
}

func failure(err error) answer {
	if err == nil {
		return answer{}
	}
	e := sqlerr.From(err)
	return answer{code: e.Code, message: e.Message}
}

func (r *run) commit(sql string) *mismatch {
	ctx := r.Context()
	got := r.script(ctx, "BEGIN; "+sql)
	for _, rd := range r.reads {
		if rd.uncommitted = nil; r.Uncommitted && got.code == "" {
			rd.uncommitted = new(r.readBetween(ctx, "SAVEPOINT reading", rd, "ROLLBACK TO reading"))
		}
	}
	want := r.run("BEGIN; " + sql)
	gotEnd, wantEnd := r.script(ctx, "COMMIT"), r.run("COMMIT")
	if got.code == "" && want.code == "" {
		got, want = gotEnd, wantEnd
	}
	if r.commits++; !got.agrees(want, true) {
		return &mismatch{"a commit", sql, got, want}
	} else if want.code != "" {
		r.refused++
	}
	return nil
}

func (r *run) script(ctx context.Context, sql string) answer {
	_, err := r.session.Script(ctx, sql)
	return failure(err)
}

func (r *run) watch(name string, step sqlgen.Step) *mismatch {
	p, err := r.session.Prepare(step.SQL, nil)
	got, want := failure(err), r.describe(name, step.SQL)
	if err == nil {
		for _, t := range p.Params {
			got.rows = append(got.rows, fmt.Sprint("parameter ", t.OID))
		}
		for _, f := range p.Columns {
			got.rows = append(got.rows, fmt.Sprint(f.Name, " ", f.Type.OID, f.Type.Modifier))
		}
	}
	if !got.agrees(want, true) {
		return &mismatch{"the description", step.SQL, got, want}
	} else if err != nil {
		r.invalid++
		return nil
	}
	r.queries++
	p.Named = true
	for _, key := range step.EachKey() {
		rd := &read{Step: step, name: name, key: key, prepared: p}
		if rd.params, err = sqlgen.Values(key, p.Params); err == nil && (!r.Unfollowed || len(r.reads)%2 == 1) {
			rd.subscription, err = r.session.Subscribe(p, rd.params)
		}
		if err != nil {
			return &mismatch{way: "subscribing", subject: step.SQL, got: failure(err)}
		}
		r.reads = append(r.reads, rd)
	}
	return nil
}

func (r *run) check(reads []*read) *mismatch {
	wants := r.ask(reads)
	ctx, cancel := context.WithTimeout(r.Context(), guard)
	defer cancel()
	for i, rd := range reads {
		want := wants[i]
		if want.abstains() {
			r.abstained++
			rd.unsubscribe()
			defer func() { r.reads = slices.DeleteFunc(r.reads, func(other *read) bool { return other == rd }) }()
			continue
		}
		if r.results++; want.code != "" {
			r.failing++
		} else if len(want.rows) > 0 {
			r.nonEmpty++
		}
		for _, way := range []struct {
			name string
			read func(context.Context, *read, answer) (answer, bool)
		}{{"the executor", r.execute}, {"the entry", r.readEntry}, {"the subscription", r.follow}} {
			got, ok := way.read(ctx, rd, want)
			if !ok {
				continue
			}
			if r.comparisons++; !got.agrees(want, rd.Action == sqlgen.WatchInOrder) {
				subject := sqlgen.Script{{Action: rd.Action, SQL: rd.SQL, Keys: [][]*string{rd.key}}}
				return &mismatch{way.name, strings.TrimSpace(subject.String()), got, want}
			}
		}
	}
	return nil
}

func (r *run) readEntry(ctx context.Context, rd *read, _ answer) (answer, bool) {
	result, err := r.session.Run(ctx, rd.prepared, rd.params)
	if err != nil {
		return failure(err), true
	}
	return answer{rows: render(result.Rows, result.Columns)}, true
}

// execute reads in a transaction that has its own snapshot, which no entry can serve.
func (r *run) execute(ctx context.Context, rd *read, _ answer) (answer, bool) {
	if rd.uncommitted != nil {
		return *rd.uncommitted, true
	}
	return r.readBetween(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ", rd, "ROLLBACK"), true
}

func (r *run) readBetween(ctx context.Context, before string, rd *read, after string) answer {
	if a := r.script(ctx, before); a.code != "" {
		return a
	}
	got, _ := r.readEntry(ctx, rd, answer{})
	if a := r.script(ctx, after); a.code != "" {
		return a
	}
	return got
}

// follow asks the subscription only if it must have news, since it would otherwise wait.
func (r *run) follow(ctx context.Context, rd *read, want answer) (answer, bool) {
	if rd.subscription == nil || rd.last != nil && rd.last.agrees(want, rd.Action == sqlgen.WatchInOrder) {
		return answer{}, false
	}
	if r.Slow && r.commits%3 != 0 {
		return answer{}, false
	}
	rd.last = &want
	u, err := rd.subscription.Next(ctx)
	switch {
	case r.Budget != 0 && sqlerr.Is(err, sqlerr.OutOfMemory):
		rd.unsubscribe()
		return answer{}, false
	case err != nil:
		return failure(err), true
	case u.Err != nil:
		return failure(u.Err), true
	case u.Reset:
		rd.list = render(u.Rows, u.Columns)
	}
	for _, op := range u.Ops {
		if !rd.patch(op, renderRow(op.Row, u.Columns)) {
			return answer{code: "patch", message: fmt.Sprintf("%s at %d does not fit %q", op.Kind, op.Index, rd.list)}, true
		}
	}
	if whole := render(u.Rows, u.Columns); !slices.Equal(rd.list, whole) {
		return answer{code: "patch", message: fmt.Sprintf("the ops give %q and not %q", rd.list, whole)}, true
	}
	return answer{rows: rd.list}, true
}

func (rd *read) unsubscribe() {
	if rd.subscription != nil {
		rd.subscription.Close()
		rd.subscription = nil
	}
}

// patch applies an op, and reports whether it made sense.
func (rd *read) patch(op live.Op, row string) bool {
	if op.Kind != live.Insert {
		if op.Index < 0 || op.Index >= len(rd.list) || op.Kind != live.Update && rd.list[op.Index] != row {
			return false
		}
		rd.list = slices.Delete(rd.list, op.Index, op.Index+1)
	}
	if op.Kind == live.Move {
		op.Index = op.To
	}
	if op.Index < 0 || op.Index > len(rd.list) {
		return false
	}
	if op.Kind != live.Delete {
		rd.list = slices.Insert(rd.list, op.Index, row)
	}
	return true
}

func render(rows bag.Snapshot, columns []value.Field) (texts []string) {
	for row := range rows.Rows() {
		texts = append(texts, renderRow(row, columns))
	}
	return texts
}

func renderRow(row value.Packed, columns []value.Field) string {
	var text []byte
	for i, v := range row.Unpack(nil) {
		if v.IsNull() {
			text = append(text, null...)
		} else {
			text = columns[i].Type.AppendText(text, v, time.UTC)
		}
		text = append(text, '|')
	}
	return string(text)
}
