package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/internal/rig"
)

type serveCommand struct {
	DataDir string `placeholder:"DIR" help:"Folder of the embedded store. Default: ./cqsql-data."`

	Store         string `group:"Cluster" placeholder:"URL" help:"Join the cluster kept in the database at this postgres:// URL."`
	PeerListen    string `group:"Cluster" placeholder:"ADDRESS" help:"Address for the other nodes' calls. Default: a free port on loopback."`
	PeerAdvertise string `group:"Cluster" placeholder:"ADDRESS" help:"Host, or host:port, that they are to call. Default: that of --peer-listen."`
	serverFlags
}

func (c *serveCommand) Run(ctx context.Context) error {
	// Tools that rotate logs send the first. The second comes when what reads the log has gone.
	signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
	if c.Store == "" {
		c.DataDir = cmp.Or(c.DataDir, "./cqsql-data")
	}
	config := c.config(c.DataDir)
	config.Store, config.PeerListen, config.PeerAdvertise = c.Store, c.PeerListen, c.PeerAdvertise
	return c.serve(ctx, config, func(*running) error { return nil })
}

// running is a server that has begun to serve.
type running struct {
	*cqsql.Engine
	sql, http net.Addr // http may be nil
}

// serve serves until ctx ends, and calls ready once it has begun.
func (f *serverFlags) serve(ctx context.Context, config cqsql.Config, ready func(*running) error) (err error) {
	options, err := f.serveOptions()
	if err != nil {
		return err
	}
	tuneCollector(config)
	// Listening comes first: a second node by mistake on the same port must not take the first one's name.
	sqlListener, err := listen("--listen", f.Listen)
	if err != nil {
		return err
	}
	defer sqlListener.Close()
	r := &running{sql: sqlListener.Addr()}
	var httpListener net.Listener
	if f.HTTP != "" {
		if httpListener, err = listen("--http", f.HTTP); err != nil {
			return err
		}
		defer httpListener.Close()
		r.http = httpListener.Addr()
	}
	if config.Store != "" && config.NodeName == "" {
		host, _ := os.Hostname() // without one the port still tells the nodes of a machine apart
		_, port, _ := net.SplitHostPort(r.sql.String())
		config.NodeName = host + ":" + port
	}
	if r.Engine, err = cqsql.Open(rig.With(ctx, rig.Parts{ChunkRows: f.ChunkRows}), config); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, shutDown(r.Engine, config)) }()
	go tuneScheduler(ctx, r.Engine)
	if err = r.ServeSQL(sqlListener, options); err == nil && httpListener != nil {
		err = r.ServeREST(httpListener, options)
	}
	if err != nil {
		return err
	}
	config.Log.Info().Str("version", cqsql.Version()).Stringer("sql", r.sql).Stringer("http", r.http).Str("data", config.DataDir).Msg("serving")
	r.greet(options)
	if err := ready(r); err != nil && ctx.Err() == nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another address with %s", err, flag)
	}
	return listener, nil
}

func (r *running) greet(options cqsql.ServeOptions) {
	fmt.Printf("cqsql is listening on %s (MySQL protocol)", r.sql)
	if r.http != nil {
		scheme := map[bool]string{false: "http", true: "https"}[options.RequireTLS || options.TLS != nil]
		fmt.Printf(" and %s://%s", scheme, r.http)
	}
	fmt.Printf("\nConnect with: %s\n", r.mysqlCommand())
}

func (r *running) mysqlCommand() string {
	host, port, _ := net.SplitHostPort(r.sql.String()) // a listener's address always splits
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	command := fmt.Sprintf("mysql -h %s -P %s -u root --local-infile=1", host, port)
	if r.RootHasPassword() {
		command += " -p"
	}
	return command
}

// shutDown closes the engine, but does not wait for ever: what is committed is on disk already.
func shutDown(engine *cqsql.Engine, config cqsql.Config) error {
	const patience = 8 * time.Second
	config.Log.Info().Msg("shutting down")
	closed := make(chan error, 1)
	go func() { closed <- engine.Close() }()
	select {
	case err := <-closed:
		return err
	case <-time.After(patience):
		config.Log.Warn().Msg("some work has not stopped; leaving it, as a crash would")
		return nil
	}
}
