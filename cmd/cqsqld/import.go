package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/cell"
	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
	"github.com/cqsql/cqsql/cq/calendar"
)

type importCommand struct {
	Files []string `arg:"" name:"file" help:"Delimited text, perhaps gzipped; - for standard input."`

	Table       string   `required:"" placeholder:"DB.TABLE" help:"Where the rows go. What is missing is created."`
	DryRun      bool     `help:"Check the files and say what would be done."`
	Key         []string `placeholder:"COLUMN" help:"Primary key of a new table, or none. Default: the time and what tells its rows apart."`
	Replace     bool     `help:"Let a row take the place of one with the same key."`
	Round       bool     `help:"Allow values that the table's columns would round."`
	CommitEvery uint32   `placeholder:"ROWS" help:"Commit in parts. Default: all files in one transaction."`

	clientFlags

	Separator string   `group:"Layout" placeholder:"CHAR" help:"One character, tab or space."`
	Encoding  string   `group:"Layout" placeholder:"NAME" help:"Such as utf-8, windows-1250 or shift_jis."`
	SkipLines uint16   `group:"Layout" placeholder:"N" help:"Lines to pass over at the start."`
	Header    string   `group:"Layout" enum:"auto,yes,no" default:"auto" help:"Whether a row names the columns: ${enum}."`
	Columns   []string `group:"Layout" placeholder:"NAME" help:"Names for the file's columns, in order; - leaves one out."`
	ShortRows bool     `group:"Layout" help:"Take the fields that a row leaves out at its end as empty."`

	Decimal      string   `group:"Values" enum:"auto,point,comma" default:"auto" help:"The decimal mark: ${enum}."`
	Null         []string `group:"Values" placeholder:"TEXT" help:"The words for no value, in every column. Default: NA, NULL and the like."`
	Text         []string `group:"Values" placeholder:"COLUMN" help:"Columns of a new table that stay text."`
	DateOrder    string   `group:"Values" enum:"auto,dmy,mdy,ymd" default:"auto" help:"How to read 01/02/03: ${enum}."`
	TimeColumn   string   `group:"Values" placeholder:"COLUMN" help:"The file's column that says when a row was."`
	Epoch        string   `group:"Values" enum:"auto,s,ms,us,ns,excel,packed" default:"auto" help:"What a time written as a number counts: ${enum}."`
	TimeZone     string   `group:"Values" placeholder:"ZONE" help:"Zone of times that have no offset, such as Europe/Berlin."`
	RepeatedHour string   `group:"Values" enum:"refuse,order,earlier,later" default:"refuse" help:"For a local time that the clocks show twice: ${enum}."`
}

func (c *importCommand) Run(ctx context.Context) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	db, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	status := newStatusLine(os.Stderr, os.Stdout)
	defer status.clear()
	options.Stdin, options.Report, options.Progress = os.Stdin, status, status.show
	return importer.Run(ctx, db, options)
}

func (c *importCommand) options() (o importer.Options, err error) {
	o = importer.Options{
		Files: c.Files, Columns: c.Columns, Text: c.Text, Null: c.Null, TimeColumn: c.TimeColumn,
		Decimal: named(c.Decimal, cell.Point, cell.Comma), DateOrder: named(c.DateOrder, cell.Orders[:]...),
		Key: c.Key, Round: c.Round, Replace: c.Replace, CommitEvery: int64(c.CommitEvery), DryRun: c.DryRun,
		Sheet: sheet.Options{Encoding: c.Encoding, SkipLines: int(c.SkipLines), Header: sheet.Header(c.Header), ShortRows: c.ShortRows},
	}
	if o.Database, o.Table, _ = strings.Cut(strings.ReplaceAll(c.Table, "`", ""), "."); o.Database == "" || o.Table == "" {
		return o, errors.New("--table takes a database and a table, as in --table energy.readings")
	}
	if c.Epoch != "auto" {
		o.Epoch = cell.Epoch(c.Epoch)
	}
	if c.RepeatedHour != "refuse" {
		o.RepeatedHour = importer.RepeatedHour(c.RepeatedHour)
	}
	switch separator := strings.NewReplacer("tab", "\t", `\t`, "\t", "space", " ").Replace(c.Separator); {
	case len(separator) == 1 && !strings.ContainsAny(separator, "\"\r\n"):
		o.Sheet.Separator = separator[0]
	case separator != "":
		return o, errors.New("--separator takes one ASCII character other than a quote, or tab, or space")
	}
	if c.TimeZone != "" {
		if o.TimeZone, err = calendar.LoadZone(c.TimeZone); err != nil {
			return o, fmt.Errorf("--time-zone: %w", err)
		}
	}
	return o, nil
}

// named returns the choice that has a name, or nil.
func named[T fmt.Stringer](name string, choices ...T) *T {
	if at := slices.IndexFunc(choices, func(choice T) bool { return choice.String() == name }); at >= 0 {
		return &choices[at]
	}
	return nil
}
