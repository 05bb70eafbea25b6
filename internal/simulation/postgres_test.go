package simulation

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/freshetdb/freshet/internal/pgtest"
	"github.com/freshetdb/freshet/internal/sqlerr"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// An answer is a query's rows as text, or the SQLSTATE that it failed with.
type answer struct {
	rows          []string
	code, message string
}

const null = "∅"

// A judge is PostgreSQL.
type judge struct {
	testing.TB
	conn *pgconn.PgConn
}

func newJudge(t testing.TB) *judge {
	j := &judge{t, pgtest.Connect(t)}
	// Planning a query once for all its runs is most of the speed.
	j.mustRun("SET plan_cache_mode = force_generic_plan; SET statement_timeout = '2s'")
	return j
}

// failed returns the answer that an error from the server stands for. Any other error ends the test.
func (j *judge) failed(err error) answer {
	if err == nil {
		return answer{}
	}
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		j.Fatal(err)
	}
	return answer{code: e.Code, message: e.Message}
}

func (j *judge) run(sql string) answer { return j.failed(j.conn.Exec(j.Context(), sql).Close()) }

func (j *judge) mustRun(sql string) {
	if a := j.run(sql); a.code != "" {
		j.Fatalf("%s: %s", sql, a.message)
	}
}

func (j *judge) reset() {
	j.mustRun("DEALLOCATE ALL; DROP SCHEMA public CASCADE; CREATE SCHEMA public")
}

// describe prepares a query, and returns the types of its parameters and columns as rows.
func (j *judge) describe(name, sql string) answer {
	d, err := j.conn.Prepare(j.Context(), name, sql, nil)
	if err != nil {
		return j.failed(err)
	}
	var a answer
	for _, oid := range d.ParamOIDs {
		a.rows = append(a.rows, fmt.Sprint("parameter ", oid))
	}
	for _, f := range d.Fields {
		a.rows = append(a.rows, fmt.Sprint(f.Name, " ", f.DataTypeOID, f.TypeModifier))
	}
	return a
}

// ask runs all the reads in one round trip.
func (j *judge) ask(reads []*read) []answer {
	pipeline := j.conn.StartPipeline(j.Context())
	for _, r := range reads {
		args := make([][]byte, len(r.key))
		for i, text := range r.key {
			if text != nil {
				args[i] = []byte(*text)
			}
		}
		pipeline.SendQueryPrepared(r.name, args, nil, nil)
		pipeline.SendPipelineSync()
	}
	j.failed(pipeline.Flush())
	answers := make([]answer, len(reads))
	for i := range answers {
		for synced := false; !synced; {
			switch result, err := pipeline.GetResults(); result := result.(type) {
			case *pgconn.ResultReader:
				answers[i] = j.collect(result)
			case *pgconn.PipelineSync:
				synced = true
			default:
				answers[i] = j.failed(err)
			}
		}
	}
	j.failed(pipeline.Close())
	return answers
}

func (j *judge) collect(result *pgconn.ResultReader) (a answer) {
	for result.NextRow() {
		var row strings.Builder
		for _, cell := range result.Values() {
			if row.Write(cell); cell == nil {
				row.WriteString(null)
			}
			row.WriteByte('|')
		}
		a.rows = append(a.rows, row.String())
	}
	if _, err := result.Close(); err != nil {
		return j.failed(err)
	}
	return a
}

// abstains reports whether PostgreSQL had no answer: it took too long, or has no plan for some FULL JOIN.
func (a answer) abstains() bool {
	return a.code == sqlerr.QueryCanceled || a.code == sqlerr.FeatureNotSupported && strings.HasPrefix(a.message, "FULL JOIN")
}
