package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/freshetdb/freshet/internal/server"
	"github.com/freshetdb/freshet/internal/watch"
)

func newWatchCommand() *cobra.Command {
	var config watch.Config
	var named bool
	var null string
	cmd := &cobra.Command{
		Use:   "watch 'SQL' [PARAMETER...]",
		Short: "Show a query's result from a running server, and keep it current",
		Long: "Show a query's result from a running server, and keep it current.\n\n" +
			"A terminal gets a table, with the rows that last changed marked. Anything else gets a line for each change.\n" +
			"Each flag can also be set by a variable: --token by FRESHET_TOKEN.",
		Example: "  freshet watch 'SELECT title, votes FROM stories WHERE author = $1 ORDER BY votes DESC' ada",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := readEnvironment(cmd.Flags()); err != nil {
				return err
			}
			if config.SQL = args[0]; named {
				config.SQL, config.Name = "", args[0]
			}
			for _, arg := range args[1:] {
				if config.Params = append(config.Params, &arg); arg == null {
					config.Params[len(config.Params)-1] = nil
				}
			}
			config.Out, config.Log = cmd.OutOrStdout(), cmd.ErrOrStderr()
			return watch.Run(cmd.Context(), config)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(setting(&config.URL, "http://"+string(server.DefaultHTTP), parseServerURL), "url", "`URL` of the server's HTTP API")
	flags.StringVar(&config.Token, "token", "", "the operator's `token`, or a JWT")
	flags.Var(setting(&config.TLS, "", readAuthorities), "ca", "PEM `file` of the certificates to trust, in place of the system's")
	flags.BoolVar(&named, "named", false, "the first argument is the name of one of the server's queries")
	flags.StringVar(&null, "null", `\N`, "the `text` that stands for NULL as a parameter")
	return cmd
}

func parseServerURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || !slices.Contains([]string{"http", "https", "ws", "wss"}, u.Scheme) {
		return nil, errors.New("want a URL such as https://db.example.com:7433")
	}
	return u, nil
}

func readAuthorities(path string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if path == "" {
		return config, nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s has no certificate", path)
	}
	return config, nil
}
