package main

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/server"
)

const (
	longSecret = "hush-hush-hush-hush-hush-hush-hush"
	loopback   = "127.0.0.1:0"
)

// decide does what serve does before it listens, so nothing is bound even if a guard fails.
func decide(pg, http server.Address, args ...string) (config server.Config, err error) {
	var settings accessSettings
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	settings.addFlags(flags)
	config.Engine.Logger = slog.New(slog.DiscardHandler)
	if err = flags.Parse(args); err == nil {
		err = readEnvironment(flags)
	}
	if err == nil {
		err = settings.apply(&config, pg, http)
	}
	return config, err
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestListeningBeyondLoopbackNeedsCredentials(t *testing.T) {
	for _, wide := range []server.Address{":0", "0.0.0.0:0", "[::]:0", "192.0.2.1:0", "db.example:0"} {
		for flag, pair := range map[string][2]server.Address{"--pg": {wide, loopback}, "--http": {loopback, wide}} {
			_, err := decide(pair[0], pair[1], "--allow-origin=https://app.example")
			expect(t, strings.NewReader(fmt.Sprint(err)), flag+" "+string(wide)+": without credentials")
			expect(t, strings.NewReader(fmt.Sprint(newDemoCommand().ParseFlags([]string{flag, string(wide)}))), "only on loopback")
			for _, credential := range []string{"--password", "--token", "--jwt-secret"} {
				_, err := decide(pair[0], pair[1], credential, longSecret)
				check(t, err)
			}
		}
	}
}

func TestBadAccessSettingsAreRefusedWithoutTheirSecrets(t *testing.T) {
	for _, c := range [][]string{
		{"--password is empty", "--password="},
		{"--password-file is empty", "--password-file", fileWith(t, "\n")},
		{"--password-file: no such file", "--password-file", longSecret},
		{"either --token or --token-file", "--token", longSecret, "--token-file", "x"},
		{"--token must have at least 16", "--token", "hush"},
		{"--token must be printable", "--token", longSecret + " "},
		{"--jwt-secret-file must have at least 32", "--jwt-secret-file", fileWith(t, "hush")},
		{"either --jwt-secret or --jwks-url", "--jwt-secret", longSecret, "--jwks-url", "https://keys.example"},
		{"want an https URL", "--jwks-url", "http://keys.example"},
		{"--jwt-audience need", "--jwt-audience", "app"},
		{"need each other", "--tls-cert", "x"},
		{"--tls-cert and --tls-key: tls:", "--tls-cert", fileWith(t, longSecret), "--tls-key", fileWith(t, longSecret)},
		{"--allow-plaintext needs", "--allow-plaintext"},
		{"--allow-origin * needs credentials", "--allow-origin", "https://app.example, *"},
		{"want a scheme and a host", "--allow-origin", "app.example"},
		{"--trusted-proxy", "--trusted-proxy", "proxy"},
		{"--client-rate", "--client-rate", "-1"},
		{"file:2: q: syntax error", "--queries", fileWith(t, "-- query: q\nSELEC 1")},
	} {
		_, err := decide(loopback, loopback, c[1:]...)
		if text := fmt.Sprint(err); !strings.Contains(text, c[0]) || strings.Contains(text, "hush") {
			t.Errorf("%v gave %v", c, err)
		}
	}
}

func TestLimitsDefaultByWhetherThereAreCredentials(t *testing.T) {
	open, err := decide(loopback, loopback, "--operator-statement-timeout=1s")
	check(t, err)
	if got := open.Access.Operator; got != (access.Limits{StatementTime: time.Second}) {
		t.Errorf("an open server has %+v", got)
	}
	t.Setenv("FRESHET_TOKEN", longSecret)
	t.Setenv("FRESHET_CLIENT_RATE", "0")
	guarded, err := decide(loopback, loopback, "--password-file", fileWith(t, "word\r\n"), "--client-connections=3", "--client-subscriptions=4")
	check(t, err)
	c, client := guarded.Access, access.Limits{Connections: 3, Subscriptions: 4, StatementTime: access.DefaultClientLimits.StatementTime}
	if c.Token != longSecret || c.Password != "word" || c.Client != client || c.Operator != access.DefaultOperatorLimits {
		t.Errorf("a server with credentials has %+v", c)
	}
}
