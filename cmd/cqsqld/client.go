package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/term"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// clientFlags are those of a command that connects to a server.
type clientFlags struct {
	Server string `group:"Connection" default:"127.0.0.1:3307" help:"Address of the server's MySQL protocol."`
	User   string `group:"Connection" default:"root" help:"Account. Its password is in CQSQL_PASSWORD, or is asked for."`
	TLS    string `name:"tls" group:"Connection" enum:"preferred,required,verify,off" default:"preferred" help:"One of ${enum}. Only verify checks the certificate."`
	TLSCA  string `name:"tls-ca" group:"Connection" type:"existingfile" help:"Certificates to trust in place of the system's. Implies --tls=verify."`
}

// connect logs in, asking for a password if the server wants one and there is a terminal.
func (f *clientFlags) connect(ctx context.Context) (*sql.DB, error) {
	config, err := f.driverConfig()
	if err != nil {
		return nil, err
	}
	db, err := logIn(ctx, config)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && sqlerr.Code(refusal.Number) == sqlerr.AccessDenied && config.Passwd == "" {
		if !term.IsTerminal(int(os.Stderr.Fd())) {
			return nil, fmt.Errorf("%w: put the password in CQSQL_PASSWORD", err)
		}
		if config.Passwd, err = askPassword(f.User); err != nil {
			return nil, fmt.Errorf("no password was given, here or in CQSQL_PASSWORD: %w", err)
		}
		db, err = logIn(ctx, config)
	}
	if err != nil {
		return nil, fmt.Errorf("connect to %s (--server): %w", config.Addr, err)
	}
	return db, nil
}

func (f *clientFlags) driverConfig() (*mysql.Config, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd = "tcp", f.Server, f.User, os.Getenv("CQSQL_PASSWORD")
	config.Timeout, config.Logger = 10*time.Second, &mysql.NopLogger{} // it logs only what it also returns
	config.Params = map[string]string{"net_write_timeout": "86400"}    // a backup goes only as fast as its pipe is read
	if _, _, err := net.SplitHostPort(f.Server); err != nil {
		config.Addr = net.JoinHostPort(strings.Trim(f.Server, "[]"), "3307")
	}
	config.TLSConfig = map[string]string{"preferred": "preferred", "required": "skip-verify", "verify": "true", "off": "false"}[f.TLS]
	if f.TLSCA == "" {
		return config, nil
	}
	if f.TLS == "off" {
		return nil, errors.New("--tls-ca cannot go with --tls=off")
	}
	certificates, err := os.ReadFile(f.TLSCA)
	if err != nil {
		return nil, fmt.Errorf("read --tls-ca: %w", err)
	}
	config.TLS = &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	if !config.TLS.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("--tls-ca: %s holds no PEM certificate", f.TLSCA)
	}
	return config, nil
}

func logIn(ctx context.Context, config *mysql.Config) (*sql.DB, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*config.Timeout) // what is not a MySQL server may never greet
	defer cancel()
	db := sql.OpenDB(connector)
	if err := db.PingContext(ctx); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// askPassword uses the terminal itself, as standard input may be the data.
func askPassword(user string) (string, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	defer tty.Close()
	state, err := term.MakeRaw(int(tty.Fd())) // so that Ctrl-C ends the question, and the echo comes back
	if err != nil {
		return "", err
	}
	password, err := term.NewTerminal(tty, "").ReadPassword("Password for " + user + ": ")
	return password, errors.Join(err, term.Restore(int(tty.Fd()), state))
}
