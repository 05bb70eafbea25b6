package main

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/freshetdb/freshet/internal/access"
	"github.com/freshetdb/freshet/internal/httpapi"
	"github.com/freshetdb/freshet/internal/named"
	"github.com/freshetdb/freshet/internal/server"
)

type accessSettings struct {
	config                     access.Config
	password, token, jwtSecret secretFlag
	queries, certFile, keyFile string
	allowPlaintext             bool
	client, operator           limitFlags
}

func (a *accessSettings) addFlags(flags *pflag.FlagSet) {
	a.password.add(flags, "password", 1, "that the wire protocol asks for")
	a.token.add(flags, "token", 16, "that the operator bears over HTTP")
	a.jwtSecret.add(flags, "jwt-secret", 32, "that users' JWTs are signed with")
	jwt := &a.config.JWT
	flags.Var(setting(&jwt.JWKS, "", parseJWKS), "jwks-url", "`URL` of the public keys that users' JWTs are signed with")
	flags.StringVar(&jwt.Issuer, "jwt-issuer", "", "`iss` that a JWT must have")
	flags.StringVar(&jwt.Audience, "jwt-audience", "", "`aud` that a JWT must have")
	flags.StringVar(&a.queries, "queries", "", "SQL `file` of the queries and mutations that clients call by name")
	flags.StringVar(&a.certFile, "tls-cert", "", "PEM `file` with the certificate chain, read again when it changes")
	flags.StringVar(&a.keyFile, "tls-key", "", "PEM `file` with the certificate's key")
	flags.BoolVar(&a.allowPlaintext, "allow-plaintext", false, "with --tls-cert, admit clients that do not use TLS too")
	flags.Func("allow-origin", "`origins` whose pages may call the server, with commas between",
		appendEach(&a.config.Origins, access.ParseOrigin))
	flags.Func("trusted-proxy", "`addresses` or networks whose X-Forwarded-For is believed, with commas between",
		appendEach(&a.config.Proxies, parseNetwork))
	a.client.add(flags, "client", "each JWT subject, or address with no token", access.DefaultClientLimits)
	a.operator.add(flags, "operator", "each of the operator's addresses", access.DefaultOperatorLimits)
}

// apply reads the files that the flags name, and refuses a server that would be open to a network.
func (a *accessSettings) apply(config *server.Config, pg, http server.Address) (err error) {
	c := a.config
	err = errors.Join(a.password.read(&c.Password), a.token.read(&c.Token), a.jwtSecret.read(&c.JWT.Secret))
	if err != nil {
		return err
	} else if err := a.check(&c); err != nil {
		return err
	}
	c.Client, c.Operator = a.client.limits(c.HasCredentials()), a.operator.limits(c.HasCredentials())
	if a.queries != "" {
		if c.Queries, err = named.Load(a.queries); err != nil {
			return fmt.Errorf("--queries: %w", err)
		}
	}
	if a.certFile != "" {
		if config.TLS, err = access.LoadTLS(a.certFile, a.keyFile, config.Engine.Logger); err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.TLS.AllowPlaintext = a.allowPlaintext
	}
	config.Access = c
	return errors.Join(checkReach("--pg", pg, config), checkReach("--http", http, config))
}

func checkReach(flag string, address server.Address, config *server.Config) error {
	switch {
	case address.IsLoopback():
	case !config.Access.HasCredentials():
		return fmt.Errorf("%s %s: without credentials the server listens only on loopback: "+
			"set --password, --token, --jwt-secret or --jwks-url", flag, address)
	case config.TLS == nil:
		config.Engine.Logger.Warn("listening beyond loopback without TLS", "address", address)
	}
	return nil
}

func (a *accessSettings) check(c *access.Config) error {
	switch jwt := c.JWT; {
	case jwt.Secret != "" && jwt.JWKS != "":
		return errors.New("give either --jwt-secret or --jwks-url")
	case jwt.Secret == "" && jwt.JWKS == "" && jwt.Issuer+jwt.Audience != "":
		return errors.New("--jwt-issuer and --jwt-audience need --jwt-secret or --jwks-url")
	case strings.ContainsFunc(string(c.Token), func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("--token must be printable ASCII with no spaces")
	case (a.certFile == "") != (a.keyFile == ""):
		return errors.New("--tls-cert and --tls-key need each other")
	case a.allowPlaintext && a.certFile == "":
		return errors.New("--allow-plaintext needs --tls-cert")
	case slices.Contains(c.Origins, access.AnyOrigin) && !c.HasCredentials():
		return errors.New("--allow-origin * needs credentials, or any web page could run SQL")
	}
	return nil
}

// A secretFlag takes any text and judges it later, since the errors of flags and variables quote their values.
type secretFlag struct {
	name, text, file string
	given            bool
	shortest         int
}

func (f *secretFlag) add(flags *pflag.FlagSet, name string, shortest int, use string) {
	f.name, f.shortest = name, shortest
	flags.Func(name, "`secret` "+use+"; other users can see a flag, so prefer its variable or file", func(text string) error {
		f.text, f.given = text, true
		return nil
	})
	flags.StringVar(&f.file, name+"-file", "", "`file` that holds --"+name)
}

func (f *secretFlag) read(secret *access.Secret) error {
	text, flag := f.text, "--"+f.name
	switch {
	case f.given && f.file != "":
		return fmt.Errorf("give either %s or %[1]s-file", flag)
	case f.file != "":
		flag += "-file"
		content, err := os.ReadFile(f.file)
		if failure, ok := errors.AsType[*os.PathError](err); ok {
			return fmt.Errorf("%s: %w", flag, failure.Err) // without the path, which may be the secret by mistake
		}
		text = strings.TrimRight(string(content), "\r\n")
	case !f.given:
		return nil
	}
	if text == "" {
		return fmt.Errorf("%s is empty", flag)
	} else if len(text) < f.shortest {
		return fmt.Errorf("%s must have at least %d bytes: try openssl rand -hex 32", flag, f.shortest)
	}
	*secret = access.Secret(text)
	return nil
}

func appendEach[T any](list *[]T, parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			parsed, err := parse(strings.TrimSpace(item))
			if err != nil {
				return err
			}
			*list = append(*list, parsed)
		}
		return nil
	}
}

func parseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen()), nil
	} else if network, err := netip.ParsePrefix(text); err == nil {
		return network, nil
	}
	return netip.Prefix{}, errors.New("want an address or a network, such as 10.0.0.0/8")
}

func parseJWKS(text string) (string, error) {
	u, err := url.Parse(text)
	if text == "" || err == nil && (u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && httpapi.IsLoopback(u.Hostname())) {
		return text, nil
	}
	return "", errors.New("want an https URL, or an http one on loopback")
}
