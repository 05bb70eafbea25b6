package flow_test

import (
	"context"
	"slices"
	"time"

	"github.com/freshetdb/freshet/internal/bind"
	"github.com/freshetdb/freshet/internal/catalog"
	"github.com/freshetdb/freshet/internal/exec"
	"github.com/freshetdb/freshet/internal/expr"
	"github.com/freshetdb/freshet/internal/flow"
	"github.com/freshetdb/freshet/internal/optimize"
	"github.com/freshetdb/freshet/internal/rel"
	"github.com/freshetdb/freshet/internal/store"
	"github.com/freshetdb/freshet/internal/store/memory"
	"github.com/freshetdb/freshet/internal/value"
	"github.com/freshetdb/freshet/internal/write"
)

// A database is as much of the engine as a graph needs, with no goroutines.
type database struct {
	store   store.Store
	catalog *catalog.Catalog
	version uint64
	rowID   int64
	// sizes are what the planner is told, which need not be true.
	sizes   func(catalog.ID) int64
	bigJoin int
}

func newDatabase(sizes func(catalog.ID) int64) *database {
	return &database{store: memory.New(), catalog: catalog.New().Seal(), sizes: sizes}
}

func (d *database) data() flow.Data { return flow.Data{Store: d.store, Catalog: d.catalog} }

func (d *database) input(from store.Reader, params value.Row, now time.Time) exec.Input {
	env := expr.Env{Params: params, Zone: time.UTC, Now: now}
	return exec.Input{Context: context.Background(), Store: from, Env: env, Rows: d.sizes, Memory: 1 << 30}
}

// Query implements write.Planner.
func (d *database) Query(q *rel.Query) (write.Query, error) {
	planned, err := optimize.Query(q, optimize.Options{Zone: time.UTC, Rows: d.sizes})
	return func(tx *write.Tx, params value.Row, emit func(value.Row) error) error {
		return exec.Each(d.input(tx.Reader(), params, tx.Env.Now), planned.Query, emit)
	}, err
}

// Target implements write.Planner.
func (d *database) Target(cat *catalog.Catalog, t *catalog.Table) (*rel.Target, error) {
	return bind.Target(bind.Env{Catalog: cat}, t)
}

// plan returns the plan of a SELECT, and the types of its parameters.
func (d *database) plan(sql string, live bool) (*optimize.Plan, []*value.Type, error) {
	statements, err := bind.Parse(sql)
	if err != nil {
		return nil, nil, err
	}
	bound, err := statements[0].Bind(bind.Env{Catalog: d.catalog}, nil)
	if err != nil {
		return nil, nil, err
	}
	options := optimize.Options{Zone: time.UTC, Rows: d.sizes, BigJoin: d.bigJoin, Live: live}
	planned, err := optimize.Query(bound.Statement.(*rel.Select).Query, options)
	return planned, bound.Params, err
}

// transact commits what f writes, unless it fails, and adds that to an epoch.
func (d *database) transact(ep *flow.Epoch, f func(*write.Tx) error) error {
	tx := write.Begin(d.store, d.catalog)
	tx.Context, tx.Env.Zone, tx.Planner = context.Background(), time.UTC, d
	tx.NextRowID = func(catalog.ID) int64 { d.rowID++; return d.rowID }
	if err := f(tx); err != nil {
		return err
	}
	c, err := tx.Finish()
	if err == nil {
		err = d.store.Apply(c.Batch)
	}
	if err != nil {
		return err
	}
	for id, old := range d.catalog.Tables {
		if now := c.Catalog.Tables[id]; now == nil || len(now.Columns) != len(old.Columns) ||
			slices.ContainsFunc(old.Indexes, func(i *catalog.Index) bool { return now.Index(i.ID) == nil }) {
			ep.Replaced = append(ep.Replaced, id)
		}
	}
	if d.version++; c.Catalog != d.catalog {
		d.catalog = c.Catalog.Seal()
	}
	ep.Version, ep.Data, ep.Changes = d.version, d.data(), append(ep.Changes, c.Changes)
	return nil
}

func (d *database) run(tx *write.Tx, sql string) error {
	statements, err := bind.Parse(sql)
	var mark write.Mark
	for i := 0; i < len(statements) && err == nil; i++ {
		switch command, _ := statements[i].Command(); command.(type) {
		case bind.Savepoint:
			mark = tx.Mark()
		case bind.RollbackTo:
			tx.RollbackTo(mark)
		default:
			err = d.runOne(tx, statements[i])
		}
	}
	return err
}

func (d *database) runOne(tx *write.Tx, s *bind.Statement) error {
	env := bind.Env{Catalog: tx.Catalog()}
	if s.IsSchemaChange() {
		change, err := s.SchemaChange(env)
		if err == nil {
			_, err = tx.ChangeSchema(change)
		}
		return err
	}
	bound, err := s.Bind(env, nil)
	if err != nil {
		return err
	}
	statement, err := write.Compile(bound.Statement, tx.Catalog(), d)
	if err == nil {
		_, err = statement.Run(tx, nil, nil)
	}
	return err
}
