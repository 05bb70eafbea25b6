package main

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/freshetdb/freshet/internal/engine"
	"github.com/freshetdb/freshet/internal/remote"
	"github.com/freshetdb/freshet/source"
	"github.com/freshetdb/freshet/source/httpsource"
)

// sourceSettings are those of httpsource.Options and source.Config, by the same names.
type sourceSettings struct {
	URL         string            `json:"url"`
	Headers     map[string]string `json:"headers"`
	Changes     bool              `json:"changes"`
	IdleTimeout time.Duration     `json:"idle_timeout"`
	MaxBytes    byteSize          `json:"max_bytes"`

	Timeout         time.Duration         `json:"timeout"`
	Concurrency     int                   `json:"concurrency"`
	BatchSize       int                   `json:"batch_size"`
	BatchWindow     time.Duration         `json:"batch_window"`
	MaxRows         int                   `json:"max_rows"`
	Attempts        int                   `json:"attempts"`
	Backoff         time.Duration         `json:"backoff"`
	MaxBackoff      time.Duration         `json:"max_backoff"`
	BreakerFailures int                   `json:"breaker_failures"`
	BreakerCooldown time.Duration         `json:"breaker_cooldown"`
	Paging          source.Paging         `json:"paging"`
	Reconstruction  source.Reconstruction `json:"reconstruction"`
	RefreshEvery    time.Duration         `json:"refresh_every"`
}

func applySources(sources map[string]sourceSettings, options *engine.Options) error {
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		attachment, err := sources[name].attachment()
		if attachment.Name = name; err != nil {
			// These errors start with the name of a Go field.
			field, reason, _ := strings.Cut(err.Error(), ":")
			return fmt.Errorf("sources.%s.%s:%s", name, strings.ToLower(wordStart.ReplaceAllString(field, "${1}_$2")), reason)
		}
		options.Sources = append(options.Sources, attachment)
	}
	return nil
}

var (
	wordStart  = regexp.MustCompile(`([a-z])([A-Z])`)
	variable   = regexp.MustCompile(`\$\{\w+\}`)
	headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
)

func (s sourceSettings) attachment() (a engine.SourceAttachment, err error) {
	a.Config, err = remote.WithDefaults(source.Config{
		Timeout: s.Timeout, Concurrency: s.Concurrency, BatchSize: s.BatchSize, BatchWindow: s.BatchWindow, MaxRows: s.MaxRows,
		Attempts: s.Attempts, Backoff: s.Backoff, MaxBackoff: s.MaxBackoff,
		BreakerFailures: s.BreakerFailures, BreakerCooldown: s.BreakerCooldown,
		Paging: s.Paging, Reconstruction: s.Reconstruction, RefreshEvery: s.RefreshEvery,
	})
	header := http.Header{}
	for name, text := range s.Headers {
		text = variable.ReplaceAllStringFunc(text, func(reference string) string {
			found, ok := os.LookupEnv(reference[2 : len(reference)-1])
			if !ok && err == nil {
				err = fmt.Errorf("headers: %s uses %s, which is not set", name, reference)
			}
			return found
		})
		if header.Set(name, text); err == nil && (!headerName.MatchString(name) || strings.ContainsAny(text, "\r\n\x00")) {
			err = fmt.Errorf("headers: %q or its value has a character that a header cannot", name)
		}
	}
	if err == nil {
		a.Source, err = httpsource.New(httpsource.Options{
			URL: s.URL, Header: header, Changes: s.Changes, IdleTimeout: s.IdleTimeout, MaxBytes: int64(s.MaxBytes),
		})
	}
	return a, err
}
