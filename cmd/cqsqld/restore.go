package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cqsql/cqsql/internal/storage/backup"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/pebble"
	"github.com/cqsql/cqsql/internal/storage/store/postgres"
)

type restoreCommand struct {
	File    string `arg:"" help:"What cqsqld backup wrote; - for standard input."`
	DataDir string `placeholder:"DIR" help:"Folder of a new embedded store."`
	Store   string `placeholder:"URL" help:"The postgres:// URL of a database that holds no cluster yet."`
	DryRun  bool   `help:"Only check that the backup is whole."`
}

func (c *restoreCommand) Run(ctx context.Context) (err error) {
	switch {
	case c.DryRun:
	case c.DataDir == "" && c.Store == "":
		return errors.New("say where to restore, with --data-dir or --store")
	case c.DataDir != "" && c.Store != "":
		return errors.New("both --data-dir and --store are given, perhaps by CQSQL_DATA_DIR or CQSQL_STORE: unset one")
	}
	ctx, stop := alsoEndedByHangup(ctx)
	defer stop()
	in := &backupFile{File: os.Stdin, status: newLoggedStatusLine(os.Stderr)}
	defer in.status.clear()
	if c.File != "-" {
		if in.File, err = os.Open(c.File); err != nil {
			return err
		}
		defer in.Close()
	}
	manifest, err := c.restore(ctx, in)
	if err != nil {
		return fmt.Errorf("nothing was restored from %s: %w", c.File, cmp.Or(context.Cause(ctx), err))
	}
	verdict := map[bool]string{false: "Restored", true: "Verified"}[c.DryRun]
	_, err = fmt.Fprintf(in.status, "%s the backup of %s (%s).\n", verdict, manifest.Taken.Format(time.RFC3339), byteSize(in.read))
	if err == nil && !c.DryRun {
		_, err = fmt.Fprintln(in.status, "Retention removes no row for a day from the server's first start. MAINTAIN TABLE t RETAIN ends that for a table.")
	}
	return err
}

// restore touches no store until it has found the file whole, unless that can be read only once.
func (c *restoreCommand) restore(ctx context.Context, in *backupFile) (manifest backup.Manifest, err error) {
	info, err := in.Stat()
	if err != nil {
		return manifest, err
	}
	if in.from = in.File; info.Mode().IsRegular() {
		in.size = info.Size()
	} else {
		in.from = interruptible(ctx, in.File)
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
		if discard, err = claimFolder(c.DataDir); err != nil {
			return nil, nil, err
		}
	}
	s, err := pebble.Open(c.DataDir, pebble.Options{Log: errorLog()})
	return s, discard, err
}

// claimFolder refuses a folder with files, which the store might take for its own. It returns what makes the folder as it was.
func claimFolder(dir string) (revert func() error, _ error) {
	files := func() ([]os.DirEntry, error) {
		entries, err := os.ReadDir(dir)
		return slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.Name() == "lost+found" }), err
	}
	switch before, err := files(); {
	case errors.Is(err, os.ErrNotExist):
		return func() error { return os.RemoveAll(dir) }, nil
	case err != nil:
		return nil, err
	case len(before) > 0:
		return nil, fmt.Errorf("the folder %s is not empty: it has %s", dir, before[0].Name())
	}
	return func() error {
		added, err := files()
		for _, entry := range added {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
		return err
	}, nil
}

// interruptible ends a read of a silent pipe with ctx, which closing that would not.
func interruptible(ctx context.Context, pipe io.Reader) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(in, pipe)
		in.CloseWithError(err)
	}()
	return out
}

// backupFile shows how far it has been read.
type backupFile struct {
	*os.File
	from       io.Reader // the file, or what stands for it
	status     *statusLine
	step       string
	read, size int64 // the size of a pipe is 0
}

func (f *backupFile) Read(p []byte) (int, error) {
	n, err := f.from.Read(p)
	if f.read += int64(n); f.size > 0 {
		f.status.show(f.step, f.Name(), float64(f.read)/float64(f.size))
	} else {
		f.status.showAmount(f.step, f.Name(), byteSize(f.read).String())
	}
	return n, err
}
