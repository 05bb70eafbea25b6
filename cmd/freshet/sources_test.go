package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/freshetdb/freshet/internal/server"
)

func sourcesFile(t *testing.T, settings string) string {
	path := filepath.Join(t.TempDir(), "config.json")
	check(t, os.WriteFile(path, []byte(`{"sources": {"far": {`+settings+`}}}`), 0o600))
	return path
}

func nextEvent(t *testing.T, stream *bufio.Reader) io.Reader {
	for {
		line, err := stream.ReadString('\n')
		if check(t, err); strings.HasPrefix(line, "data: ") {
			return strings.NewReader(line)
		}
	}
}

func TestAConfiguredSourceServesItsTables(t *testing.T) {
	var loads atomic.Int64
	far := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/keys" {
			http.Error(w, "keys only", http.StatusBadRequest)
			return
		}
		_, _ = fmt.Fprintf(w, `{"rows": [{"id": 1, "name": "%s %d"}]}`, r.Header.Get("Authorization"), loads.Add(1))
	}))
	defer far.Close()
	config := sourcesFile(t, `"url": "`+far.URL+`", "headers": {"Authorization": "Bearer ${FAR_TOKEN}"}, "timeout": "1m"`)
	c := serve(t, []string{"FAR_TOKEN=x"}, "--data", ":memory:", "--config", config)
	defer c.terminate(t)
	c.post(t, "/v1/query", `{"sql": "CREATE FOREIGN TABLE users (id int PRIMARY KEY, name text) SERVER far"}`)
	live := bufio.NewReader(c.post(t, "/v1/live", `{"sql": "SELECT name FROM users WHERE id = 1"}`))
	expect(t, nextEvent(t, live), "Bearer x 1")
	expect(t, c.post(t, "/v1/sources/refresh", `{"source": "far"}`), `"far":{"loads":2`)
	expect(t, nextEvent(t, live), "Bearer x 2")
	expect(t, c.post(t, "/v1/sources/refresh", `{"source": "near"}`), "42704")
	expect(t, c.post(t, "/v1/query", `{"sql": "SELECT * FROM users"}`), "keys only")
}

func TestBadSourcesAreRefusedByPath(t *testing.T) {
	const url = `"url": "http://127.0.0.1:1", `
	for settings, want := range map[string]string{
		``:                                       "sources.far.url: ",
		url + `"batch_size": -1`:                 "sources.far.batch_size: -1",
		url + `"reconstruction": "magic"`:        `sources.far.reconstruction: "magic"`,
		url + `"max_backoff": "1ms"`:             "sources.far.max_backoff: ",
		url + `"headers": {"A": "${NO_SUCH_V}"}`: "sources.far.headers: A uses ${NO_SUCH_V}",
		url + `"headers": {"A b": ""}`:           "sources.far.headers: ",
	} {
		if err := readConfig(sourcesFile(t, settings), new(server.Config)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", settings, err, want)
		}
	}
}
