// Command cluster runs a private PostgreSQL and three nodes on it, until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/cqsql/cqsql/e2e/harness/peer"
)

var (
	binary   = flag.String("cqsqld", "bin/cqsqld", "the server")
	sqlPort  = flag.Int("port", 3307, "the first of three ports for the MySQL protocol; 0 for any")
	httpPort = flag.Int("http-port", 10300, "the first of three ports for HTTP; 0 for any")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	postgres, err := peer.StartPostgres(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, postgres.Remove()) }()
	logs, err := os.MkdirTemp("", "cqsql-cluster-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(logs)
	url := postgres.URL("postgres")
	fmt.Printf("PostgreSQL: process %d, %s\n", postgres.PID(), url)
	for i := range 3 {
		name := fmt.Sprint("node", i+1)
		node, err := startNode(name, url, filepath.Join(logs, name), i)
		if err != nil {
			return err
		}
		defer node.Stop() //nolint:errcheck // the user may have killed it
		fmt.Printf("%s: process %d, SQL on %s, http://%s\n", name, node.PID(), node.Address, node.HTTPAddress)
	}
	fmt.Printf(`
Connect to any of them with the mysql client, as root, and try SELECT * FROM sys.NODES.
Kill a process and watch the others carry on. The logs are in %s.
Add a node with: %s --store '%s' --listen 127.0.0.1:0 --http ''
Ctrl-C stops the cluster and deletes its data.
`, logs, *binary, url)
	<-ctx.Done()
	return nil
}

func startNode(name, url, logs string, n int) (*peer.Server, error) {
	if err := os.Mkdir(logs, 0o700); err != nil {
		return nil, err
	}
	address := func(first int) string { return fmt.Sprint("127.0.0.1:", first+n*min(first, 1)) }
	args := append([]string{"--store", url, "--node-name", name, "--listen", address(*sqlPort), "--http", address(*httpPort)}, flag.Args()...)
	node, err := peer.StartServer(exec.Command(*binary, args...), logs) //nolint:noctx // it is stopped by a signal
	if err == nil {
		go io.Copy(io.Discard, node.Output) //nolint:errcheck // it ends with the node
	}
	return node, err
}
