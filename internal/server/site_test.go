package server

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/jackc/pgx/v5"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/named"
	"github.com/freshetdb/freshet/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	password      = "pass-wörd"
	operatorToken = "the-token-of-the-operator"
	jwtSecret     = "a-secret-that-has-thirty-two-bytes"

	schema = `CREATE TABLE members (team int, who text, PRIMARY KEY (team, who));
		CREATE TABLE notes (id int PRIMARY KEY, team int, body text UNIQUE);
		INSERT INTO members VALUES (1, 'ann'), (2, 'bob');
		INSERT INTO notes VALUES (1, 1, 'ours'), (2, 2, 'classified')`
	queries = `
-- query: notes
-- claim: me = sub
SELECT body FROM notes JOIN members USING (team) WHERE who = $me ORDER BY id;

-- query: note_count
-- public
SELECT count(*) FROM notes;

-- query: as_number
-- param: id
SELECT body::int FROM notes WHERE id = $id;

-- query: endless
SELECT count(*) FROM generate_series(1, 100000) a, generate_series(1, 100000) b WHERE a + b = 0;

-- mutation: found_team
-- param: team
-- claim: me = sub
-- param: body
INSERT INTO members VALUES ($team, $me);
INSERT INTO notes VALUES ($team, $team, $body) RETURNING id;`
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	text, _ := got.(string)
	if err, ok := got.(error); ok {
		text = err.Error()
	}
	if !strings.Contains(text, want) {
		t.Errorf("got %v, want %q in it", got, want)
	}
}

func credentials() access.Config {
	return access.Config{
		Password: password, Token: operatorToken, JWT: access.JWT{Secret: jwtSecret}, Queries: must(named.Parse("app.sql", queries)),
	}
}

const tokenLife = 10 * time.Minute

func tokenFor(subject string) string {
	claims := jwt.MapClaims{"sub": subject, "exp": time.Now().Add(tokenLife).Unix()}
	return must(jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(jwtSecret)))
}

type logBuffer struct {
	sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.Lock()
	defer b.Unlock()
	return b.text.String()
}

// pipes is a listener within the process, for tests that have their own clock.
type pipes struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func newPipes() *pipes {
	p := &pipes{conns: make(chan net.Conn)}
	p.closed, p.close = context.WithCancel(context.Background())
	return p
}

func (p *pipes) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }
func (p *pipes) Close() error   { p.close(); return nil }

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.closed.Done():
		return nil, net.ErrClosed
	}
}

func dialer(l net.Listener) func(context.Context, string, string) (net.Conn, error) {
	return func(context.Context, string, string) (net.Conn, error) {
		if p, ok := l.(*pipes); ok {
			client, server := net.Pipe()
			p.conns <- server
			return client, nil
		}
		return net.Dial("tcp", l.Addr().String())
	}
}

// A site is a running server that has the schema.
type site struct {
	*Server
	t         *testing.T
	config    Config
	log       *logBuffer
	scheme    string
	transport *http.Transport
}

func overPipes(t *testing.T, c access.Config) *site {
	return start(t, Config{Access: c, PG: newPipes(), HTTP: newPipes()})
}

func start(t *testing.T, config Config) *site {
	if config.PG == nil {
		config.PG, config.HTTP = listen(t, "127.0.0.1:0"), listen(t, "127.0.0.1:0")
	}
	s := &site{t: t, config: config, log: &logBuffer{}, scheme: "http", transport: &http.Transport{DialContext: dialer(config.HTTP)}}
	config.Data = engine.Memory
	config.Engine.Logger = slog.New(slog.NewTextHandler(s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	s.Server = must(Start(config))
	t.Cleanup(func() {
		s.transport.CloseIdleConnections()
		if err := s.Close(); err != nil {
			t.Error(err)
		}
		for _, secret := range []string{password, operatorToken, jwtSecret, "eyJ"} {
			if strings.Contains(s.log.String(), secret) {
				t.Errorf("the log has %s:\n%s", secret, s.log)
			}
		}
	})
	s.sql(schema)
	return s
}

func (s *site) sql(sql string) { must(s.Engine.NewSession().Script(s.t.Context(), sql)) }

func (s *site) url(password, options string) string {
	return "postgres://ann:" + strings.ReplaceAll(password, "ö", "%C3%B6") + "@" + s.config.PG.Addr().String() + "/shop?" + cmp.Or(options, "sslmode=disable")
}

func (s *site) connect(password, options string) (*pgx.Conn, error) {
	config := must(pgx.ParseConfig(s.url(password, options)))
	config.DialFunc = dialer(s.config.PG)
	conn, err := pgx.ConnectConfig(s.t.Context(), config)
	if err == nil {
		s.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	}
	return conn, err
}

func (s *site) request(method, path, token, body string, headers ...http.Header) *http.Response {
	r := must(http.NewRequest(method, s.scheme+"://"+s.config.HTTP.Addr().String()+path, strings.NewReader(body)))
	if r.Header.Set("Content-Type", "application/json"); token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	for _, h := range headers {
		maps.Copy(r.Header, h)
		r.Host = cmp.Or(h.Get("Host"), r.Host)
	}
	response := must(s.transport.RoundTrip(r))
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// summary returns a status, and then the rows, or the error's code and message.
func summary(response *http.Response) string {
	var body struct {
		Rows  json.RawMessage
		Error struct{ Code, Message string }
	}
	_ = json.Unmarshal(must(io.ReadAll(response.Body)), &body)
	return response.Status[:4] + string(body.Rows) + body.Error.Code + " " + body.Error.Message
}

func (s *site) query(token, body string, headers ...http.Header) string {
	return summary(s.request(http.MethodPost, "/v1/query", token, body, headers...))
}

type stream struct {
	*http.Response
	lines *bufio.Scanner
}

func (s *site) live(token, body string, headers ...http.Header) stream {
	response := s.request(http.MethodPost, "/v1/live", token, body, headers...)
	return stream{response, bufio.NewScanner(response.Body)}
}

// next returns an event's data, or "end".
func (st stream) next() string {
	for st.lines.Scan() {
		if data, ok := strings.CutPrefix(st.lines.Text(), "data: "); ok {
			return data
		}
	}
	return "end"
}
