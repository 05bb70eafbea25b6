// Package httpsource is a source that speaks JSON over HTTP. docs/sources.md describes the protocol.
package httpsource

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/freshetdb/freshet/source"
)

// Options describe a server. Only URL is needed.
type Options struct {
	// URL is the base of the paths keys, subset and changes.
	URL string
	// Header goes with every request.
	Header http.Header
	// Changes says that the server streams its changes. The stream counts as broken once it has been silent for
	// IdleTimeout, a minute by default.
	Changes     bool
	IdleTimeout time.Duration
	// MaxBytes bounds a reply, and a transaction of the stream. The default is 64 MiB.
	MaxBytes int64
	// Client makes the requests. The default one follows no redirects, which would take Header elsewhere.
	Client *http.Client
}

type client struct {
	Options
	base *url.URL
}

// New returns the source. It makes no request yet.
func New(options Options) (source.Source, error) {
	base, err := url.Parse(options.URL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		return nil, errors.New("URL: it must be an http:// or https:// address")
	} else if options.IdleTimeout < 0 || options.MaxBytes < 0 {
		return nil, errors.New("IdleTimeout and MaxBytes must not be negative")
	}
	options.IdleTimeout, options.MaxBytes = cmp.Or(options.IdleTimeout, time.Minute), cmp.Or(options.MaxBytes, 64<<20)
	if options.Header = options.Header.Clone(); options.Client == nil {
		options.Client = &http.Client{
			// The default transport keeps two idle connections, and would open one for most loads.
			Transport: &http.Transport{
				Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute,
			},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	c := &client{options, base}
	if options.Changes {
		return watcher{c}, nil
	}
	return c, nil
}

func (c *client) LoadKeys(ctx context.Context, keys source.Keys) (source.Reply, error) {
	encoded := make([]source.Row, len(keys.Keys))
	for i, key := range keys.Keys {
		encoded[i] = encodeRow(key)
	}
	keys.Keys = encoded
	return c.load(ctx, "keys", keys)
}

func (c *client) LoadSubset(ctx context.Context, subset source.Subset) (source.Reply, error) {
	filter := make([]source.Condition, len(subset.Filter))
	for i, cond := range subset.Filter {
		cond.Value = encodeValue(cond.Value)
		filter[i] = cond
	}
	subset.Filter, subset.After = filter, encodeRow(subset.After)
	return c.load(ctx, "subset", subset)
}

func (c *client) load(ctx context.Context, path string, request any) (reply source.Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, fmt.Errorf("%w: %w", source.ErrRefused, err)
	}
	response, err := c.do(ctx, http.MethodPost, c.base.JoinPath(path), body)
	if err != nil {
		return reply, err
	}
	defer response.Close()
	if body, err = io.ReadAll(io.LimitReader(response, c.MaxBytes+1)); err != nil {
		return reply, err
	} else if int64(len(body)) > c.MaxBytes {
		return reply, fmt.Errorf("%w: the reply is over %d bytes", source.ErrRefused, c.MaxBytes)
	}
	var decoded struct {
		Rows     []rawRow `json:"rows"`
		NextPage string   `json:"next_page"`
		Position uint64   `json:"position"`
	}
	if err := json.Unmarshal(body, &decoded); err != nil {
		return reply, fmt.Errorf("the reply is malformed: %w", err)
	} else if decoded.Rows == nil { // an error in disguise must not pass for an empty result
		return reply, errors.New(`the reply has no "rows"`)
	}
	reply = source.Reply{NextPage: decoded.NextPage, Position: decoded.Position}
	for _, row := range decoded.Rows {
		reply.Rows = append(reply.Rows, row.row())
	}
	return reply, nil
}

// do returns the body of a 200. Its errors reach clients, so they leave out the URL, which may hold a secret.
func (c *client) do(ctx context.Context, method string, address *url.URL, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	var response *http.Response
	if err == nil {
		for name, values := range c.Header {
			request.Header[http.CanonicalHeaderKey(name)] = values
		}
		if body != nil {
			request.Header.Set("Content-Type", "application/json")
		}
		response, err = c.Client.Do(request)
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return nil, wrapper.Err
	} else if err != nil {
		return nil, err
	} else if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	const longestQuote = 200
	said, _ := io.ReadAll(io.LimitReader(response.Body, longestQuote))
	err = fmt.Errorf("status %d %q", response.StatusCode, strings.TrimSpace(string(said)))
	if status := response.StatusCode; status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests {
		err = fmt.Errorf("%w: %w", source.ErrRefused, err)
	}
	return nil, err
}
