package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/term"

	"github.com/cqsql/cqsql/internal/storage/backup"
)

type backupCommand struct {
	File  string `arg:"" help:"Where the backup goes; - for standard output."`
	Force bool   `env:"-" help:"Replace the file if it exists, once the new backup is whole."`
	clientFlags
}

func (c *backupCommand) Run(ctx context.Context) error {
	if err := c.checkFile(); err != nil {
		return err
	}
	ctx, stop := alsoEndedByHangup(ctx)
	defer stop()
	db, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	status := newLoggedStatusLine(os.Stderr)
	defer status.clear()
	stream := &backupStream{progress: func(done float64) { status.show("backing up", c.File, done) }}
	var manifest backup.Manifest
	fetch := func(to io.Writer) (err error) {
		if stream.rows, err = db.QueryContext(ctx, "BACKUP TO CLIENT"); err != nil { //nolint:rowserrcheck // the stream does
			return err
		}
		defer stream.rows.Close()
		manifest, err = backup.Verify(ctx, io.TeeReader(stream, to))
		return err
	}
	if c.File == "-" {
		err = fetch(os.Stdout)
	} else {
		err = writeWhole(c.File, fetch)
	}
	if errors.Is(err, mysql.ErrInvalidConn) {
		err = errors.New("the connection to the server was lost")
	}
	if err != nil {
		return fmt.Errorf("no backup was made: %w", cmp.Or(context.Cause(ctx), err))
	}
	_, err = fmt.Fprintf(status, "Backed up %s as of %s to %s (%s).\n", c.Server, manifest.Taken.Format(time.RFC3339), c.File, byteSize(stream.size))
	return err
}

func (c *backupCommand) checkFile() error {
	if c.File == "-" {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			return errors.New("a backup is not for a terminal: name a file, or redirect the output")
		}
		return nil
	}
	switch existing, err := os.Lstat(c.File); {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file: name one, or - for standard output", c.File)
	case !c.Force:
		return fmt.Errorf("%s exists: choose another name, or add --force", c.File)
	}
	return nil
}

// backupStream is the bytes in the rows of BACKUP TO CLIENT.
type backupStream struct {
	rows     *sql.Rows
	progress func(done float64)
	unread   []byte
	size     int64
}

func (s *backupStream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		if !s.rows.Next() {
			if err := s.rows.Err(); err != nil {
				return 0, err
			}
			return 0, io.EOF
		}
		var done float64
		if err := s.rows.Scan(&s.unread, &done); err != nil {
			return 0, err
		}
		s.progress(done)
	}
	n := copy(p, s.unread)
	s.unread, s.size = s.unread[n:], s.size+int64(n)
	return n, nil
}

// writeWhole gives a file its name only once all of it is on disk. Only its owner may read it.
func writeWhole(path string, write func(io.Writer) error) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	file, err := os.CreateTemp(folder.Name(), filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return folder.Sync()
}
