// Package watch shows a live result from a running server in a terminal.
package watch

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// Config says what to watch, and where.
type Config struct {
	URL   *url.URL
	Token string
	TLS   *tls.Config
	// SQL is the query, unless it is called by Name. A nil parameter is NULL.
	SQL, Name string
	Params    []*string
	// Out gets the result. Log gets what becomes of the connection, unless Out is a terminal.
	Out, Log io.Writer
}

// A refusal is an error that the server sent.
type refusal struct{ Code, Message, Detail, Hint string }

func (r *refusal) Error() string {
	return printable(strings.Join(strings.Fields(fmt.Sprintf("%s (%s) %s %s", r.Message, r.Code, r.Detail, r.Hint)), " "))
}

// passes reports whether trying again may help: the server is starting, stopping or full.
func (r *refusal) passes() bool {
	return strings.HasPrefix(r.Code, "57P") || strings.HasPrefix(r.Code, "53")
}

// A view shows a result.
type view interface {
	changed(*result, []edit) error
	// note says why the result is not current, or that it is again if the text is empty.
	note(text string)
	close()
}

type watcher struct {
	Config
	view   view
	result result
	pause  time.Duration
	// started is set by the first answer. Until then, any failure ends the watch.
	started bool
}

const (
	shortestPause = 100 * time.Millisecond
	longestPause  = 5 * time.Second
	dialTimeout   = 10 * time.Second
)

// Run shows the result until ctx ends. It reconnects for as long as that may help.
func Run(ctx context.Context, config Config) error {
	w := &watcher{Config: config, view: newView(config)}
	defer w.view.close()
	for {
		err := w.follow(ctx)
		if ctx.Err() != nil {
			return nil
		}
		r, refused := errors.AsType[*refusal](err)
		if !w.started || refused && !r.passes() || errors.Is(err, errOutput) {
			return errors.New(printable(err.Error()))
		}
		if w.pause == 0 {
			w.view.note("reconnecting: " + printable(err.Error()))
		}
		w.pause = min(max(2*w.pause, shortestPause), longestPause)
		select {
		case <-time.After(w.pause/2 + rand.N(w.pause/2)):
		case <-ctx.Done():
			return nil
		}
	}
}

func (w *watcher) dial(ctx context.Context) (*websocket.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: w.TLS}
	defer transport.CloseIdleConnections()
	// The token is for this server alone.
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	conn, response, err := websocket.Dial(ctx, w.URL.JoinPath("v1/socket").String(), &websocket.DialOptions{HTTPClient: client})
	if err == nil {
		conn.SetReadLimit(-1)
		return conn, nil
	}
	if response != nil {
		defer response.Body.Close()
		var body struct{ Error *refusal }
		if json.NewDecoder(response.Body).Decode(&body) == nil && body.Error != nil {
			return nil, body.Error
		}
	} else if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err
	}
	return nil, fmt.Errorf("cannot connect to %s: %w", w.URL.Redacted(), err)
}

// A message is what the server sends, as far as a watch needs it.
type message struct {
	Type    string
	Version uint64
	Result  struct {
		Heartbeat int64 `json:"heartbeat_ms"`
	}
	Error  *refusal
	Events []change
}

// follow shows what one connection brings, and returns why it ended.
func (w *watcher) follow(ctx context.Context) error {
	conn, err := w.dial(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.CloseNow() }() // it may be closed already
	subscribe := map[string]any{"type": "subscribe", "id": 2, "params": w.Params, "format": "text", "resume": w.result.digest}
	if w.Name != "" {
		subscribe["name"] = w.Name
	} else {
		subscribe["sql"] = w.SQL
	}
	for _, request := range []map[string]any{{"type": "hello", "id": 1, "token": w.Token}, subscribe} {
		data, _ := json.Marshal(request) // it has only strings and numbers
		// If the server has closed the connection, the next read tells why.
		_ = conn.Write(ctx, websocket.MessageText, data)
	}
	for patience := dialTimeout; ; {
		m, err := receive(ctx, conn, patience)
		switch {
		case err != nil:
			return err
		case m.Error != nil:
			return m.Error
		case m.Result.Heartbeat > 0:
			patience = dialTimeout + 2*time.Duration(m.Result.Heartbeat)*time.Millisecond
		}
		for _, c := range m.Events {
			if err := w.show(m.Version, c); err != nil {
				return err
			}
		}
	}
}

func receive(ctx context.Context, conn *websocket.Conn, patience time.Duration) (m message, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, data, err := conn.Read(ctx)
	if err != nil {
		return m, lost(err)
	}
	return m, json.Unmarshal(data, &m)
}

func lost(err error) error {
	if closed, ok := errors.AsType[websocket.CloseError](err); ok {
		return errors.New("the server closed the connection: " + closed.Reason)
	} else if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("the server has gone silent")
	}
	return errors.New("the connection was lost")
}

func (w *watcher) show(version uint64, c change) error {
	edits, err := w.result.apply(version, c)
	if err != nil {
		return err
	}
	if w.started = true; w.pause > 0 {
		w.pause = 0
		w.view.note("")
	}
	return w.view.changed(&w.result, edits)
}
