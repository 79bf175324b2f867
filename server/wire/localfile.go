package wire

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// LocalFile begins the result of LOAD DATA LOCAL: it asks the client for a file
// and returns its contents as they arrive. OK and End follow as usual. Closing
// the reader skips what is left of the file; OK does that too. A file that the
// client cannot open arrives empty, and the client reports that itself.
func (r *Results) LocalFile(name string) (io.ReadCloser, error) {
	if !r.conn.can(capLocalFiles) {
		return nil, sqlerr.New(sqlerr.LocalFileDisabled,
			"Loading local data is disabled in the client; enable it there, as with mysql --local-infile or allowLoadLocalInfile=true")
	}
	if err := r.begin(inUpload); err != nil {
		return nil, err
	}
	r.conn.monitor.pause()
	r.conn.stream.write(append([]byte{markLocalFile}, name...))
	r.upload = &localFile{conn: r.conn}
	if err := r.flush(); err != nil {
		return nil, err
	}
	return r.upload, nil
}

// localFile reads a file that a client sends as packets, up to an empty one. A
// read that is interrupted loses no bytes, so the rest can be skipped later.
type localFile struct {
	conn      *Conn
	left      int  // bytes of the current frame
	continued bool // the current frame is not the last of its packet
	ended     bool
	closed    bool
}

func (f *localFile) Read(p []byte) (int, error) {
	if f.closed {
		return 0, fs.ErrClosed
	}
	return f.read(p)
}

// Close skips the rest of the file, unless the command is interrupted.
func (f *localFile) Close() error {
	f.closed = true
	return f.skipRest()
}

func (f *localFile) skipRest() error {
	for buffer := make([]byte, readBufferSize); !f.ended; {
		if _, err := f.read(buffer); err != nil && !f.ended {
			return err
		}
	}
	return nil
}

func (f *localFile) read(p []byte) (int, error) {
	f.conn.socket.reading.begin()
	defer f.conn.socket.reading.end()
	for !f.ended {
		if f.conn.socket.interrupted.Load() {
			return 0, ErrInterrupted
		}
		if f.left > 0 {
			n, err := f.conn.stream.in.Read(p[:min(len(p), f.left)])
			f.left -= n
			return n, f.explain(err)
		}
		length, err := f.conn.stream.readHeader()
		if err != nil {
			return 0, f.explain(err)
		}
		f.left, f.ended, f.continued = length, length == 0 && !f.continued, length == maxFrame
		if f.ended {
			f.conn.monitor.resume()
		}
	}
	return 0, io.EOF
}

func (f *localFile) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded) && f.conn.socket.interrupted.Load():
		return ErrInterrupted
	default:
		return f.conn.lost(err)
	}
}
