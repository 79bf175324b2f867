package wire

import (
	"bytes"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// A cursor is a finished result whose rows wait in memory for the client to
// fetch them. The protocol lets a server ignore the request for one and send the
// rows at once, but the C client libraries then fail in mysql_stmt_store_result.
// So that is left for results that would take a connection's cursors past
// max_allowed_packet, or that the server has no memory to keep.

const wantsCursor = 0x01 // a flag of COM_STMT_EXECUTE

// cursor holds rows as the frames that were buffered for them.
type cursor struct {
	frames []byte
	size   int // that it takes of the connection's allowance
}

func (c *Conn) executeForCursor(s *statement) error {
	c.results.flushAt = c.server.maxPacket() - c.statements.cursorSize
	if err := s.Execute(c.ctx, s.params, &c.results); err != nil {
		return err
	}
	if c.statements.quota.resize(c.statements.held()+len(c.stream.out)) != nil {
		return nil //nolint:nilerr // the rows go at once
	}
	if frames, whole := c.results.takeRows(); whole {
		s.cursor = &cursor{frames, len(frames)}
		c.statements.cursorSize += len(frames)
	}
	return nil
}

// takeRows removes the rows from an answer that is one row set, all unsent.
func (r *Results) takeRows() (frames []byte, whole bool) {
	if r.err != nil || !r.holding || !r.held.afterRows || !r.undo.valid || r.undo.holding {
		return nil, false
	}
	stream := &r.conn.stream
	frames, stream.sequence = stream.out, r.undo.sequence
	for range 1 + len(r.columns) {
		frames = frames[stream.renumber(frames):]
	}
	stream.out = stream.out[:len(stream.out)-len(frames)]
	if !r.conn.can(capDeprecateEOF) { // the terminator takes the place of this EOF
		frames = frames[headerSize+frameLength(frames):]
	}
	r.cursorStatus = statusCursorOpen
	return bytes.Clone(frames), true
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
	for ; count > 0 && len(s.cursor.frames) > 0; count-- {
		size := c.stream.renumber(s.cursor.frames)
		c.stream.out, s.cursor.frames = append(c.stream.out, s.cursor.frames[:size]...), s.cursor.frames[size:]
	}
	status := statusCursorOpen
	if len(s.cursor.frames) == 0 {
		status = statusLastRowSent
		c.statements.closeCursor(s)
	}
	c.results.bypass()
	c.writeTerminator(terminator{afterRows: true, status: c.status | status})
	return nil
}

func (all *statements) closeCursor(s *statement) {
	if s.cursor != nil {
		all.cursorSize -= s.cursor.size
		s.cursor = nil
	}
}
