// Command cqsqld is the cqsql server.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/cqsql/cqsql"
)

type commands struct {
	Serve   serveCommand   `cmd:"" default:"withargs" help:"Serve the database. This is the default."`
	Demo    demoCommand    `cmd:"" help:"Serve a scratch database with generated readings and two continuous queries."`
	Import  importCommand  `cmd:"" help:"Load CSV and similar files into a table of a running server."`
	Backup  backupCommand  `cmd:"" help:"Write all that a running server holds to one file."`
	Restore restoreCommand `cmd:"" help:"Fill an empty store, of either kind, from a backup."`
	Check   checkCommand   `cmd:"" help:"Verify the rows and indexes of a stopped server's folder."`
	Version versionCommand `cmd:"" help:"Print the version."`

	Completion completionCommand `cmd:"" help:"Print a script that completes cqsqld in a shell."`
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("cqsqld", cqsql.Version())
	return err
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	parser := kong.Must(&commands{},
		kong.Name("cqsqld"),
		kong.Description("A MySQL-compatible server for time-stamped data, with continuous queries."),
		kong.DefaultEnvars("CQSQL"),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	command, err := parser.Parse(os.Args[1:])
	if err != nil { // which may quote a store's URL that is in the wrong place
		parser.Fatalf("%s", urlPassword.ReplaceAllString(err.Error(), "${1}xxxxx@"))
	}
	command.FatalIfErrorf(command.Run())
}

var urlPassword = regexp.MustCompile(`(://[^:/@\s]*:)\S*@`)

// alsoEndedByHangup is for a command that must clean up when its terminal goes, unless it runs under nohup.
func alsoEndedByHangup(ctx context.Context) (context.Context, context.CancelFunc) {
	if signal.Ignored(syscall.SIGHUP) {
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}
