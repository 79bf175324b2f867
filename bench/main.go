// Command bench measures cqsql beside its peers, in one run, and prints ratios.
// scripts/bench runs it with the peers on PATH.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

// suite is a group of measurements.
type suite struct {
	name string
	run  func(context.Context, *bench) error
}

var suites = []suite{
	{"rollup", measureRollup},
	{"reports", measureReports},
	{"analytics", measureAnalytics},
	{"warehouse", measureWarehouse},
	{"columns", measureColumns},
	{"loads", measureLoads},
	{"appends", measureAppends},
	{"depth", measureDepth},
	{"series", measureSeries},
	{"dashboard", measureDashboard},
	{"busy", measureBusy},
	{"scale", measureScale},
	{"spill", measureSpill},
	{"bulk", measureBulk},
	{"edits", measureEdits},
	{"alter", measureAlter},
	{"oltp", measureOLTP},
	{"inserts", measureInserts},
	{"kill", measureKill},
	{"changes", measureChanges},
	{"late", measureLateRow},
	{"ingest", measureIngestion},
	{"trickle", measureTrickle},
	{"schedule", measureSchedule},
	{"maintenance", measureMaintenance},
	{"cluster", measureCluster},
	{"soak", measureSoak},
}

type options struct {
	Suites  []string      `arg:"" optional:"" help:"Suites to run. Default: all."`
	Rows    int           `default:"5000000" help:"Rows of readings."`
	Soak    time.Duration `default:"20m" help:"Length of the soak."`
	Profile string        `placeholder:"FILE" help:"Write a CPU profile of cqsqld there."`
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("bench"))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	command.FatalIfErrorf(err)
}

func run(ctx context.Context, o options) (err error) {
	for _, name := range o.Suites {
		if !slices.ContainsFunc(suites, func(s suite) bool { return s.name == name }) {
			return fmt.Errorf("there is no suite %q", name)
		}
	}
	b, err := start(ctx, o)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	if o.Profile != "" {
		finish := b.profile(ctx, o.Profile)
		defer func() { err = errors.Join(err, finish()) }()
	}
	for _, s := range suites {
		if len(o.Suites) > 0 && !slices.Contains(o.Suites, s.name) {
			continue
		}
		if err := errors.Join(b.settle(ctx), s.run(ctx, b)); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return b.report.verdict()
}
