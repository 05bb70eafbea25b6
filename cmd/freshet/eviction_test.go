package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestAViewsRulesComeFromTheFileOrARequest(t *testing.T) {
	const query = `"sql": "SELECT n FROM t WHERE n = $1"`
	c := serve(t, nil, "--data", ":memory:", "--eviction", "random",
		"--config", fileWith(t, `{"views": [{`+query+`, "max_keys": 2, "eviction": "lfu", "memory": "1MiB"}]}`))
	defer c.terminate(t)
	c.read(t, "/v1/views", `does not exist`)
	check(t, c.pg.Exec(t.Context(), "CREATE TABLE t (n int PRIMARY KEY)").Close())
	for key := range 5 {
		expect(t, c.post(t, "/v1/query", fmt.Sprintf(`{%s, "params": [%d]}`, query, key)), "SELECT 0")
	}
	c.read(t, "/v1/views", `"eviction":"lfu","max_keys":2,"memory":1048576,"keys":2,`)
	expect(t, c.post(t, "/v1/views/configure", `{`+query+`, "max_keys": 1}`), `$1","max_keys":1,"keys":1,`)
	c.read(t, "/metrics", "{policy=\"lfu\"} 3\nfreshet_policy_evictions_total{policy=\"random\"} 1\n")
	for body, want := range map[string]string{
		query:                             `{"views":[]}`,
		query + `, "keys": 1`:             `unknown field`,
		query + `, "max_keys": "one"`:     `max_keys`,
		`"sql": "TABLE x", "max_keys": 1`: `42P01`,
	} {
		expect(t, c.post(t, "/v1/views/configure", "{"+body+"}"), want)
	}
}

func TestBadViewsAreRefusedByPath(t *testing.T) {
	for views, want := range map[string]string{
		`{"sql": "DELETE FROM t"}`:                                   "views[0].sql",
		`{"sql": "TABLE t"}, {"sql": "TABLE t"}`:                     "views[1].sql: views[0] has the same query",
		`{"sql": "TABLE t", "eviction": "fifo"}`:                     "views[0].eviction",
		`{"sql": "TABLE t", "max_keys": -1}`:                         "views[0].max_keys",
		`{"sql": "TABLE t", "ttl": "0s"}`:                            "views[0].ttl",
		`{"sql": "TABLE t", "memory": "lots"}`:                       "views[0].memory",
		`{"sql": "TABLE t", "memory": "1MB", "soft_memory": "1MiB"}`: "views[0].soft_memory",
	} {
		output, err := freshet(t, anyPorts, "serve", "--data=:memory:", "--config", fileWith(t, `{"views": [`+views+`]}`)).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s gave %v: %s", views, err, output)
		}
	}
}
