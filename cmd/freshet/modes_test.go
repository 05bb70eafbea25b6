package main

import (
	"net/http"
	"strings"
	"testing"
)

func (c child) read(t *testing.T, path, want string) {
	t.Helper()
	response, err := http.Get(c.url + path)
	check(t, err)
	defer response.Body.Close()
	expect(t, response.Body, want)
}

func TestModesAndThePlanCacheAreSetAndSeenOnAServer(t *testing.T) {
	c := serve(t, nil, "--data", ":memory:", "--update-mode", "batch", "--batch-window", "1h", "--plan-cache-size", "2",
		"--config", fileWith(t, `{"tables": {"pairs": {"batch_size": 2}, "prompt": {"update_mode": "tuple"}}}`))
	defer c.terminate(t)
	for _, sql := range []string{
		"CREATE TABLE pairs (n int); CREATE TABLE prompt (n int)", "INSERT INTO pairs VALUES (1), (2)",
		"INSERT INTO prompt VALUES (1)", "insert into prompt values(2)", "SELECT 1",
	} {
		check(t, c.pg.Exec(t.Context(), sql).Close())
	}
	c.read(t, "/v1/stats", `"updates":{"changes":2,"cancelled":0,"commits":{"count":1,`)
	c.read(t, "/metrics", "\nfreshet_batch_commits_bucket{le=\"1\"} 1\n")
	c.read(t, "/metrics", "\nfreshet_plan_cache_evictions_total{reason=\"capacity\"} 1\n")
	c.read(t, "/v1/plans", `{"shape":"insert into prompt values ($1)","hits":1,`)
	expect(t, c.post(t, "/v1/plans/evict", `{"sql": "INSERT INTO prompt VALUES (9)"}`), `{"evicted":1}`)
	expect(t, c.post(t, "/v1/plans/evict", `{"sql": null}`), "08P01")
	expect(t, c.post(t, "/v1/plans/evict", `{}`), `{"evicted":1}`)
	c.read(t, "/v1/plans", `{"plans":[]}`)
}

func TestBadModesAreRefusedByName(t *testing.T) {
	config := func(table string) string { return "--config=" + fileWith(t, `{"tables": {"t": `+table+`}}`) }
	for setting, want := range map[string]string{
		"--update-mode=eager": "--update-mode", "--batch-size=0": "--batch-size", "--plan-cache-policy=mru": "--plan-cache-policy",
		"--config=absent.json":              "--config",
		config(`{"update_mode": "eager"}`):  "tables.t.update_mode",
		config(`{"batch_size": 0}`):         "tables.t.batch_size",
		config(`{"batch_window": "1 day"}`): "tables.t.batch_window",
		config(`{"batch_size": 5}`):         "need an update_mode",
		config(`{"window": "1s"}`):          "unknown field tables.t.window",
	} {
		output, err := freshet(t, anyPorts, "serve", "--data=:memory:", setting).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s gave %v: %s", want, err, output)
		}
	}
}
