package wire

import (
	"bufio"
	"bytes"
	"io"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

// A cursor is a finished result whose rows wait for the client to fetch them: in memory, or in a temporary file once
// a connection's cursors would pass max_allowed_packet or the server has no memory for them. The protocol lets a
// server ignore the request for one and send the rows at once, but the C client libraries then fail in
// mysql_stmt_store_result, and Connector/J drops a row.

const (
	wantsCursor = 0x01 // a flag of COM_STMT_EXECUTE
	// mostSpooled is how many of a connection's cursors may be on disk, as all connections share the files.
	mostSpooled = 100
)

// cursor holds an answer as the frames that were buffered for it.
type cursor struct {
	frames io.Reader
	left   int64
	size   int         // that it takes of the connection's memory
	file   *spill.File // nil in memory
}

func (c *Conn) executeForCursor(s *statement) error {
	r, stream := &c.results, &c.stream
	r.spools, r.flushAt = true, max(c.server.maxPacket()-c.statements.cursorSize, leastMaxPacket)
	start := stream.sequence
	err := s.Execute(c.ctx, s.params, r)
	isOneRowSet := err == nil && r.err == nil && r.spools && r.holding && r.held.afterRows
	if isOneRowSet && (stream.spooled != nil || c.statements.quota.resize(c.statements.held()+len(stream.out)) != nil) {
		err = r.spool()
	}
	switch {
	case isOneRowSet && err == nil:
		return c.openCursor(s, start)
	case r.spools && (err != nil || r.err != nil): // the client has seen nothing, and needs only the error
		stream.dropSpooled()
		stream.out, stream.sequence, r.holding, r.values = stream.out[:0], start, false, 0
	}
	return err
}

// spool moves what is buffered of an answer to disk.
func (r *Results) spool() (err error) {
	c := r.conn
	r.undo.valid, r.flushAt = false, flushSize
	switch {
	case c.stream.spooled != nil:
	case c.statements.spooled >= mostSpooled:
		err = sqlerr.New(sqlerr.TempFull, "A connection can have at most %d cursors in temporary files; close some", mostSpooled)
	default:
		c.stream.spooled, err = c.temp.Create()
	}
	if err == nil {
		_, err = c.stream.spooled.Write(c.stream.out)
	}
	c.stream.out = c.stream.out[:0]
	r.fail(err)
	return r.err
}

// openCursor keeps back the rows of an answer, whose first packet has the sequence number start.
func (c *Conn) openCursor(s *statement, start uint8) error {
	stream := &c.stream
	if file := stream.spooled; file != nil {
		s.cursor = &cursor{frames: bufio.NewReaderSize(file, readBufferSize), left: file.Size(), size: readBufferSize, file: file}
		c.statements.spooled++
	} else {
		s.cursor = &cursor{frames: bytes.NewReader(bytes.Clone(stream.out)), left: int64(len(stream.out)), size: len(stream.out)}
	}
	c.statements.cursorSize += s.cursor.size
	stream.spooled, stream.out, stream.sequence = nil, stream.out[:0], start
	err := s.cursor.send(stream)
	for i := 0; i < len(c.results.columns) && err == nil; i++ {
		err = s.cursor.send(stream)
	}
	if err == nil && !c.can(capDeprecateEOF) { // the terminator takes the place of this EOF
		unsent := *stream
		err = s.cursor.send(&unsent)
	}
	if c.results.cursorStatus = statusCursorOpen; err != nil {
		c.results.holding = false
		c.statements.closeCursor(s)
	}
	return err
}

// send buffers the next packet, with the next sequence numbers, or else nothing.
func (c *cursor) send(to *stream) error {
	out, sequence := to.out, to.sequence
	for length := maxFrame; length == maxFrame; sequence++ {
		header := len(out)
		out = append(out, 0, 0, 0, 0)
		if _, err := io.ReadFull(c.frames, out[header:]); err != nil {
			return err
		}
		length, out[header+3] = frameLength(out[header:]), sequence
		out = append(out, make([]byte, length)...)
		if _, err := io.ReadFull(c.frames, out[header+headerSize:]); err != nil {
			return err
		}
		c.left -= int64(headerSize + length)
	}
	to.out, to.sequence = out, sequence
	return nil
}

func (c *Conn) fetch(args *decoder) error {
	s, err := c.statements.find(args)
	count := args.uint(4)
	switch {
	case err != nil:
		return err
	case args.failed:
		return errMalformed
	case s.cursor == nil:
		return sqlerr.New(sqlerr.NoOpenCursor, "The statement has no open cursor")
	}
	for ; count > 0 && s.cursor.left > 0; count-- {
		if err = s.cursor.send(&c.stream); err == nil {
			err = c.results.flushIfFull()
		}
		if err != nil {
			c.statements.closeCursor(s)
			return err
		}
	}
	status := statusCursorOpen
	if s.cursor.left == 0 {
		status = statusLastRowSent
		c.statements.closeCursor(s)
	}
	c.results.bypass()
	c.writeTerminator(terminator{afterRows: true, status: c.status | status})
	return nil
}

func (all *statements) closeCursor(s *statement) {
	if s.cursor == nil {
		return
	}
	if all.cursorSize -= s.cursor.size; s.cursor.file != nil {
		s.cursor.file.Close()
		all.spooled--
	}
	s.cursor = nil
}
