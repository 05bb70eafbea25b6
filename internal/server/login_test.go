package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/pgtest"
)

// issue writes a new self-signed certificate and its key to one file, and returns a client's trust in it.
func issue(t *testing.T, path string) *tls.Config {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour),
	}
	template.Subject.CommonName = "127.0.0.1"
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})...)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(text)
	return trust
}

// startSecure also returns the certificate's path, and the options of a wire client that verifies it.
func startSecure(t *testing.T, allowPlaintext bool) (s *site, path, verified string) {
	path = filepath.Join(t.TempDir(), "server.pem")
	trust := issue(t, path)
	settings := must(access.LoadTLS(path, path, slog.New(slog.DiscardHandler)))
	settings.AllowPlaintext = allowPlaintext
	s = start(t, Config{Access: credentials(), TLS: settings})
	s.scheme, s.transport.TLSClientConfig = "https", trust
	return s, path, "sslmode=verify-full&sslrootcert=" + path
}

func TestPsqlLogsIn(t *testing.T) {
	plain := start(t, Config{Access: credentials()})
	secure, _, verified := startSecure(t, false)
	for url, want := range map[string]string{
		plain.url(password, "sslmode=prefer"):                     "ann|42",
		plain.url("wrong", ""):                                    `password authentication failed for user "ann"`,
		plain.url("", ""):                                         "no password supplied",
		secure.url(password, verified+"&channel_binding=require"): "ann|42",
		secure.url(password, verified+"&channel_binding=disable"): "ann|42",
		secure.url("wrong", verified):                             "password authentication failed",
		secure.url(password, ""):                                  "only TLS",
	} {
		output, _ := exec.Command(pgtest.Program(t, "psql"), "-XAtwc", "SELECT current_user, 42", url).CombinedOutput()
		contains(t, string(output), want)
	}
}

func TestTLSOnBothProtocols(t *testing.T) {
	for _, allowPlaintext := range []bool{false, true} {
		s, _, verified := startSecure(t, allowPlaintext)
		conn := must(s.connect(password, verified+"&channel_binding=require"))
		for range 300 {
			must(conn.Exec(t.Context(), "SELECT repeat('x', $1)", 20_000))
		}
		events := s.live(tokenFor("ann"), `{"name": "notes"}`)
		contains(t, events.next(), "ours")
		must(conn.Exec(t.Context(), "UPDATE notes SET body = 'new' WHERE id = 1"))
		contains(t, events.next(), "new")

		s.scheme = "http"
		answer := s.query(operatorToken, `{"sql": "SELECT 1"}`)
		if _, err := s.connect(password, ""); !allowPlaintext {
			contains(t, err, "28000")
			contains(t, answer, "400 28000 this server takes only HTTPS")
		} else if contains(t, answer, "200 [[1]]"); err != nil {
			t.Error(err)
		}
	}
}

func TestANewCertificateIsServedAndABrokenOneIsNot(t *testing.T) {
	s, path, verified := startSecure(t, false)
	s.transport.DisableKeepAlives = true
	if err := os.WriteFile(path, []byte("half written"), 0o600); err != nil {
		t.Fatal(err)
	}
	contains(t, s.query(operatorToken, `{"sql": "SELECT 1"}`), "200")
	s.transport = s.transport.Clone()
	s.transport.TLSClientConfig = issue(t, path)
	contains(t, s.query(operatorToken, `{"sql": "SELECT 1"}`), "200")
	must(s.connect(password, verified+"&channel_binding=require"))
}

func TestBadLoginsAreRefused(t *testing.T) {
	secure, _, _ := startSecure(t, true)
	hello := &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"user": "ann"}}
	first := func(mechanism, text string) pgproto3.FrontendMessage {
		return &pgproto3.SASLInitialResponse{AuthMechanism: mechanism, Data: []byte(text)}
	}
	for want, messages := range map[string][]pgproto3.FrontendMessage{
		"unencrypted data after SSL request": {&pgproto3.SSLRequest{}, hello},
		"expected SASL response":             {hello, &pgproto3.Query{String: "SELECT 1"}},
		"invalid message length":             {hello, &pgproto3.SASLResponse{Data: make([]byte, 10_001)}},
		"invalid SASL authentication":        {hello, first("SCRAM-SHA-256-PLUS", "p=tls-server-end-point,,n=,r=x")},
		"disagree on channel binding":        {hello, first("SCRAM-SHA-256", "p=tls-server-end-point,,n=,r=x")},
		"malformed SCRAM message":            {hello, first("SCRAM-SHA-256", "hello")},
		"28P01":                              {hello, first("SCRAM-SHA-256", "n,,n=,r=x"), &pgproto3.SASLResponse{}},
	} {
		conn := must(net.Dial("tcp", secure.config.PG.Addr().String()))
		var data []byte
		for _, m := range messages {
			data = must(m.Encode(data))
		}
		must(conn.Write(data))
		contains(t, string(must(io.ReadAll(conn))), want)
		_ = conn.Close()
	}
}

func TestGuessesAtThePasswordAreSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := overPipes(t, credentials())
		for range 10 {
			_, err := s.connect("wrong", "")
			contains(t, err, "28P01")
		}
		_, err := s.connect(password, "")
		contains(t, err, "too many wrong passwords")
		time.Sleep(time.Second)
		for range 10 {
			must(s.connect(password, ""))
		}
	})
}
