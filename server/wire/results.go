package wire

import "github.com/cqsql/cqsql/internal/sqlerr"

// phase is how far the current result has got.
type phase uint8

const (
	between  phase = iota // none has begun
	inOK                  // OK was called
	inRows                // Columns was called
	inUpload              // LocalFile was called, and OK comes next
	bypassed              // the command writes its own answer
)

// Results is where a session writes the results of one command, in whichever
// protocol the command uses. It is for one goroutine at a time, and only until
// the command returns.
//
// A result is OK, or Columns and any number of rows, and then End. A row is one
// call per value and then EndRow. The first failure sticks: later calls return
// it, and the client gets it unless the session returns an error of its own.
//
// The last packet of a result says whether another follows, so it is held back
// until that is known.
type Results struct {
	conn   *Conn
	binary bool
	err    error

	flushAt      int  // how many buffered bytes are worth a write
	spools       bool // the answer may yet be a cursor, so it goes to disk and not to the client
	cursorStatus Status
	marks        Status // of the current result

	phase   phase
	current terminator
	held    terminator
	holding bool
	undo    checkpoint
	upload  *localFile

	columns  []Column
	rowStart int // offset of the open row in the stream's buffer
	values   int // how many the open row has; with none, no row is open
	scratch  []byte
}

// checkpoint is the state before the current result began.
type checkpoint struct {
	valid    bool // nothing has been flushed since
	length   int
	sequence uint8
	holding  bool
}

func (r *Results) reset() {
	*r = Results{conn: r.conn, flushAt: flushSize, columns: r.columns[:0], scratch: r.scratch}
	if cap(r.scratch) > keptBufferSize {
		r.scratch = nil
	}
}

// bypass leaves the answer, if there is one, to the command.
func (r *Results) bypass() { r.phase = bypassed }

// OK begins a result without rows.
func (r *Results) OK(ok OK) {
	if r.phase == inUpload {
		r.fail(r.upload.Close())
		r.phase = inOK
	} else if r.begin(inOK) != nil {
		return
	}
	r.current = terminator{OK: ok}
}

// MarkOutputs says that the next result is the OUT and INOUT parameters of a CALL.
func (r *Results) MarkOutputs() { r.marks = statusOutputs | statusMoreResults }

// Columns begins a result with rows.
func (r *Results) Columns(columns []Column) error {
	if len(columns) == 0 {
		r.misuse("a row set has no columns")
	}
	if err := r.begin(inRows); err != nil {
		return err
	}
	r.columns = append(r.columns[:0], columns...)
	r.current = terminator{afterRows: true}
	var count [9]byte
	r.conn.stream.write(appendCount(count[:0], uint64(len(columns))))
	r.conn.writeColumns(columns, r.marks)
	return nil
}

func (r *Results) begin(next phase) error {
	if r.phase != between {
		r.misuse("a result began before the last one ended")
	}
	if r.holding && !r.conn.can(capMultiResults|capMultiStatements) {
		r.holding = false // the error takes its place
		r.fail(sqlerr.New(sqlerr.NoMultipleResults, "The statement has several results, and the client accepts only one"))
	}
	if r.err != nil {
		return r.err
	}
	stream := &r.conn.stream
	r.undo = checkpoint{valid: true, length: len(stream.out), sequence: stream.sequence, holding: r.holding}
	r.spools = r.spools && !r.holding && next == inRows
	r.release()
	r.phase = next
	return nil
}

// release writes the terminator that was held back, now that more follows it.
func (r *Results) release() {
	if r.holding {
		more := r.held
		more.status |= statusMoreResults
		r.conn.writeTerminator(more)
		r.holding = false
	}
}

// EndRow ends a row. It fails if a value did not suit its column, and then
// drops the row. It may block until the client has read earlier rows.
func (r *Results) EndRow() error {
	if r.phase != inRows || r.values != len(r.columns) {
		r.misuse("a row does not have one value per column")
	}
	if r.err != nil {
		r.dropRow()
		return r.err
	}
	r.conn.stream.end(r.rowStart)
	r.values = 0
	return r.flushIfFull()
}

func (r *Results) dropRow() {
	if r.values > 0 {
		r.conn.stream.out, r.values = r.conn.stream.out[:r.rowStart], 0
	}
}

// End ends the current result.
func (r *Results) End(warnings uint16) error {
	if r.phase != inOK && r.phase != inRows || r.values > 0 {
		r.misuse("End came in the middle of a row, or with no result begun")
	}
	if r.err != nil {
		return r.err
	}
	r.held, r.holding, r.phase = r.current, true, between
	r.conn.followSession()
	r.held.status, r.held.warnings, r.marks = r.conn.status|r.marks, warnings, 0
	return r.flushIfFull()
}

// Discard takes back the current result, unless some of it has been sent. It
// reports whether no unfinished result is left, so that another can begin.
func (r *Results) Discard() bool {
	if r.phase == between {
		return true
	}
	if !r.undo.valid {
		return false
	}
	stream := &r.conn.stream
	stream.out, stream.sequence = stream.out[:r.undo.length], r.undo.sequence
	r.phase, r.holding, r.values, r.err = between, r.undo.holding, 0, nil
	return true
}

func (r *Results) flushIfFull() error {
	switch {
	case len(r.conn.stream.out) < r.flushAt:
		return nil
	case r.spools:
		return r.spool()
	}
	return r.flush()
}

func (r *Results) flush() error {
	r.undo.valid, r.flushAt = false, flushSize
	if err := r.conn.stream.flush(); err != nil {
		r.fail(r.conn.lost(err))
	} else if r.conn.socket.stalled() {
		r.fail(ErrInterrupted)
	}
	return r.err
}

func (r *Results) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *Results) misuse(what string) {
	if r.err == nil {
		r.err = sqlerr.New(sqlerr.Internal, "Internal error: %s", what)
	}
}

// finish buffers the end of the answer, after the session has returned outcome.
func (r *Results) finish(outcome error) error {
	if r.upload != nil {
		if err := r.upload.skipRest(); err != nil {
			return err
		}
	}
	if r.values > 0 {
		r.misuse("the last row was not ended")
		r.dropRow()
	}
	clear(r.columns) // its names may keep a large query's text alive
	if outcome == nil {
		outcome = r.err
	}
	switch {
	case outcome != nil:
		r.release()
		r.conn.writeError(outcome)
	case r.holding:
		r.held.status = r.conn.status | r.cursorStatus
		r.conn.writeTerminator(r.held)
	case r.phase == inOK, r.phase == inRows:
		r.current.status = r.conn.status
		r.conn.writeTerminator(r.current)
	case r.phase != bypassed:
		r.conn.writeTerminator(terminator{status: r.conn.status})
	}
	return nil
}
