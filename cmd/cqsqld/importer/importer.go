// Package importer loads files, as people save them, into a table of a server
// that it reaches as a client. It serves the import command and is not a
// supported API.
//
// Nothing about a value is decided from a sample. One reading of each file
// profiles its columns under every interpretation, and a plan picks the one that
// fits them all, or fails with the flag that would settle it. Further readings
// find a new table's key, and the last streams canonical text to LOAD DATA.
package importer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
)

// Options say what to import, and settle what would otherwise be detected.
// Each has the name of its flag, which errors mention.
type Options struct {
	Database, Table string
	Files           []string // "-" is Stdin
	Stdin           io.Reader
	Sheet           sheet.Options

	Columns      []string // names in place of the header's; "-" leaves a column out
	Text         []string // columns of a new table that stay text
	Null         []string // the only words for no value; nil for the usual ones
	Decimal      *cell.Mark
	DateOrder    *cell.Order
	TimeColumn   string
	Epoch        cell.Epoch
	TimeZone     *time.Location
	RepeatedHour RepeatedHour

	Key         []string // of a new table; "none" for no primary key
	Round       bool
	Replace     bool
	CommitEvery int64 // rows; 0 for one transaction
	DryRun      bool

	// Report gets what was detected and done, a line at a time.
	Report io.Writer
	// Progress, if it is not nil, is told how far a step has come in a file, from 0 to 1.
	Progress func(step, file string, done float64)
}

// job is one import.
type job struct {
	Options
	db      *sql.DB
	sources []*source
	table   table
	// localZone is that of times which name none, or nil if the server's is not known here.
	localZone *time.Location
	step      string // for Progress
	replaced  int64
}

// Run imports the files. If it fails, the server is as it was, unless the error says otherwise.
func Run(ctx context.Context, db *sql.DB, options Options) error {
	j := &job{Options: options, db: db}
	defer func() {
		for _, s := range j.sources {
			s.Close()
		}
	}()
	err := j.run(ctx)
	if _, left := errors.AsType[*leftBehind](err); err != nil && ctx.Err() != nil && !left {
		return errors.New("interrupted: nothing was imported")
	}
	return err
}

func (j *job) run(ctx context.Context) error {
	for _, step := range []func(context.Context) error{j.describeTable, j.findLocalZone, j.survey, j.plan} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	j.reportPlan()
	if j.DryRun || j.CommitEvery > 0 { // the parts cannot be taken back
		if err := j.check(ctx); err != nil {
			return err
		}
	}
	if !j.DryRun {
		if err := j.store(ctx); err != nil {
			return err
		}
	}
	j.reportOutcome()
	return nil
}

// survey opens the files and profiles their columns.
func (j *job) survey(ctx context.Context) error {
	j.step = "reading"
	options := j.Sheet
	if j.table.exists {
		options.IsKnown = func(name string) bool { return j.table.column(name) != nil }
	}
	if j.Progress != nil {
		options.Progress = func(file string, done float64) { j.Progress(j.step, file, done) }
	}
	for _, path := range j.Files {
		file, err := sheet.Open(ctx, path, j.Stdin, options)
		if err != nil {
			return err
		}
		s := &source{File: file}
		j.sources = append(j.sources, s)
		if err := s.survey(ctx, &j.Options); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) say(format string, args ...any) { fmt.Fprintf(j.Report, format+"\n", args...) }
