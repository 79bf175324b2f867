package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cqsql/cqsql/internal/backup"
	"github.com/cqsql/cqsql/internal/store"
	"github.com/cqsql/cqsql/internal/store/pebble"
	"github.com/cqsql/cqsql/internal/store/postgres"
)

type restoreCommand struct {
	File    string `arg:"" help:"What cqsqld backup wrote; - for standard input."`
	DataDir string `placeholder:"DIR" help:"Folder of a new embedded store."`
	Store   string `placeholder:"URL" help:"The postgres:// URL of a database that holds no cluster yet."`
	DryRun  bool   `help:"Only check that the backup is whole."`
}

func (c *restoreCommand) Run(ctx context.Context) (err error) {
	if !c.DryRun && (c.DataDir == "") == (c.Store == "") {
		return errors.New("say where to restore, with either --data-dir or --store")
	}
	in := &backupFile{File: os.Stdin, status: newLoggedStatusLine(os.Stderr)}
	defer in.status.clear()
	if c.File != "-" {
		if in.File, err = os.Open(c.File); err != nil {
			return err
		}
		defer in.Close()
	}
	defer context.AfterFunc(ctx, func() { in.Close() })() // a pipe may be silent
	manifest, err := c.restore(ctx, in)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return fmt.Errorf("nothing was restored from %s: %w", c.File, err)
	}
	verdict := map[bool]string{false: "Restored", true: "Verified"}[c.DryRun]
	_, err = fmt.Fprintf(in.status, "%s the backup of %s (%s).\n", verdict, manifest.Taken.Format(time.RFC3339), byteSize(in.read))
	return err
}

// restore touches no store until it has found the file whole, unless that can be read only once.
func (c *restoreCommand) restore(ctx context.Context, in *backupFile) (manifest backup.Manifest, err error) {
	info, err := in.Stat()
	if err != nil {
		return manifest, err
	}
	if info.Mode().IsRegular() {
		in.size = info.Size()
	}
	if in.step = "verifying"; info.Mode().IsRegular() || c.DryRun {
		if manifest, err = backup.Verify(ctx, in); err != nil || c.DryRun {
			return manifest, err
		}
		if _, err := in.Seek(-in.read, io.SeekCurrent); err != nil {
			return manifest, err
		}
	}
	in.step, in.read = "restoring", 0
	to, discard, err := c.open(ctx)
	if err != nil {
		return manifest, err
	}
	manifest, err = backup.Restore(ctx, in, to)
	if err = errors.Join(err, to.Close()); err != nil {
		err = errors.Join(err, discard())
	}
	return manifest, err
}

// open returns the store, and what removes the files that opening it has made.
func (c *restoreCommand) open(ctx context.Context) (_ store.Store, discard func() error, err error) {
	discard = func() error { return nil }
	if c.Store != "" {
		s, err := postgres.Open(ctx, c.Store, postgres.Options{Patience: time.Minute})
		return s, discard, err
	}
	if !pebble.Exists(c.DataDir) {
		if discard, err = rememberFolder(c.DataDir); err != nil {
			return nil, nil, err
		}
	}
	s, err := pebble.Open(c.DataDir, pebble.Options{Log: errorLog()})
	return s, discard, err
}

// rememberFolder returns what removes all that is added to a folder from now on.
func rememberFolder(dir string) (revert func() error, _ error) {
	before, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return func() error { return os.RemoveAll(dir) }, nil
	}
	return func() error {
		after, err := os.ReadDir(dir)
		for _, entry := range after {
			if !slices.ContainsFunc(before, func(old os.DirEntry) bool { return old.Name() == entry.Name() }) {
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
			}
		}
		return err
	}, err
}

// backupFile shows how far it has been read.
type backupFile struct {
	*os.File
	status     *statusLine
	step       string
	read, size int64 // the size of a pipe is 0
}

func (f *backupFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	if f.read += int64(n); f.size > 0 {
		f.status.show(f.step, f.Name(), float64(f.read)/float64(f.size))
	} else {
		f.status.showAmount(f.step, f.Name(), byteSize(f.read).String())
	}
	return n, err
}
