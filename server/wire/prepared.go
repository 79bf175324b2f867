package wire

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// maxStatements bounds one connection's prepared statements.
const maxStatements = 16382

// statement is a prepared statement and what the protocol remembers about it.
type statement struct {
	Prepared
	params []Param
	types  []byte // two bytes per parameter; a client sends them only when they change

	// Values sent in pieces for the next execution, and why that must fail.
	longData    map[int]pieces
	longDataErr error

	cursor *cursor // nil unless one is open
}

// pieces are a value that is still arriving. One buffer that grew would leave several times its size as garbage.
type pieces [][]byte

func (p pieces) with(more []byte) pieces {
	if last := len(p) - 1; last >= 0 && len(p[last]) < readBufferSize {
		p[last] = append(p[last], more...)
		return p
	}
	return append(p, slices.Clone(more))
}

func (p pieces) size() (n int) {
	for _, piece := range p {
		n += len(piece)
	}
	return n
}

func (p pieces) joined() string {
	var all strings.Builder
	all.Grow(p.size())
	for _, piece := range p {
		all.Write(piece)
	}
	return all.String()
}

// statements are the prepared statements of one connection.
type statements struct {
	byID   map[uint32]*statement
	lastID uint32

	spooled int // how many have a cursor on disk

	// Bytes held for all the statements together.
	longDataSize, cursorSize int
	quota                    quota // for those; it shrinks between commands, as an execution still has its copy of the data
}

func (all *statements) held() int { return copies*all.longDataSize + all.cursorSize }

func (all *statements) add(prepared Prepared) uint32 {
	if all.byID == nil {
		all.byID = make(map[uint32]*statement)
	}
	all.lastID++
	for all.lastID == 0 || all.byID[all.lastID] != nil {
		all.lastID++
	}
	all.byID[all.lastID] = &statement{Prepared: prepared, params: make([]Param, prepared.Params())}
	return all.lastID
}

// find reads a statement's id.
func (all *statements) find(args *decoder) (*statement, error) {
	id := uint32(args.uint(4))
	if args.failed {
		return nil, errMalformed
	}
	if s := all.byID[id]; s != nil {
		return s, nil
	}
	return nil, sqlerr.New(sqlerr.UnknownStatement, "Unknown prepared statement handler (%d)", id)
}

func (all *statements) close(id uint32) {
	if s := all.byID[id]; s != nil {
		delete(all.byID, id)
		all.dropLongData(s)
		all.closeCursor(s)
		s.Close()
	}
}

func (all *statements) closeAll() {
	for id := range all.byID {
		all.close(id)
	}
}

func (all *statements) dropLongData(s *statement) {
	for _, data := range s.longData {
		all.longDataSize -= data.size()
	}
	s.longData, s.longDataErr = nil, nil
}

func (all *statements) failLongData(s *statement, err error) {
	all.dropLongData(s)
	s.longDataErr = err
}

func (c *Conn) prepare(text string) error {
	if len(c.statements.byID) >= maxStatements {
		return sqlerr.New(sqlerr.TooManyPrepared, "Can't create more than %d prepared statements on one connection; close some", maxStatements)
	}
	prepared, err := c.session.Prepare(c.ctx, text)
	if err != nil {
		return err
	}
	params, columns := prepared.Params(), prepared.Columns()
	if params > math.MaxUint16 {
		prepared.Close()
		return sqlerr.New(sqlerr.TooManyPlaceholders, "Prepared statement contains too many placeholders: the limit is %d", math.MaxUint16)
	}
	if len(columns) > math.MaxUint16 {
		columns = nil // too many to count here; each execution describes them anyway
	}
	b := binary.LittleEndian.AppendUint32([]byte{markOK}, c.statements.add(prepared))
	b = binary.LittleEndian.AppendUint16(b, uint16(len(columns)))
	b = binary.LittleEndian.AppendUint16(b, uint16(params))
	c.results.bypass()
	c.stream.write(append(b, 0, 0, 0)) // a filler, and no warnings
	c.writeColumns(slices.Repeat([]Column{{Name: "?", Type: TypeVarString, Charset: CharsetUTF8MB4}}, params), 0)
	c.writeColumns(columns, 0)
	return nil
}

func (c *Conn) execute(args *decoder) error {
	s, err := c.statements.find(args)
	if err != nil {
		return err
	}
	flags := args.uint(1)
	args.uint(4) // an iteration count that is always 1
	defer clear(s.params)
	err = s.bind(args)
	c.statements.dropLongData(s)
	c.statements.closeCursor(s)
	if err != nil {
		return err
	}
	c.results.binary = true
	if flags&wantsCursor != 0 {
		return c.executeForCursor(s)
	}
	return s.Execute(c.ctx, s.params, &c.results)
}

// bind reads the parameters of one execution.
func (s *statement) bind(args *decoder) error {
	if s.longDataErr != nil {
		return s.longDataErr
	}
	count := uint64(len(s.params))
	nulls := args.bytes((count + 7) / 8)
	if count > 0 && args.uint(1) != 0 {
		s.types = append(s.types[:0], args.bytes(2*count)...)
	}
	if args.failed || len(s.types) != 2*len(s.params) {
		return errMalformed
	}
	for i := range s.params {
		typ, unsigned := Type(s.types[2*i]), s.types[2*i+1]&0x80 != 0
		if data, sent := s.longData[i]; sent {
			s.params[i] = stringParam(typ, data.joined())
		} else if nulls[i/8]&(1<<(i%8)) == 0 {
			s.params[i] = decodeParam(args, typ, unsigned)
		}
	}
	if args.failed {
		return errMalformed
	}
	return nil
}

// takeLongData has no answer, so its errors wait for the execution.
func (c *Conn) takeLongData(args *decoder, limit int) {
	c.results.bypass()
	s, err := c.statements.find(args)
	if err != nil || s.longDataErr != nil {
		return
	}
	switch i := int(args.uint(2)); {
	case args.failed || i >= len(s.params):
		c.statements.failLongData(s, errMalformed)
	case c.statements.longDataSize+len(args.rest) > limit:
		c.statements.failLongData(s, packetTooLarge(limit))
	default:
		if err := c.statements.quota.resize(c.statements.held() + copies*len(args.rest)); err != nil {
			c.statements.failLongData(s, err)
			return
		}
		if s.longData == nil {
			s.longData = make(map[int]pieces)
		}
		s.longData[i] = s.longData[i].with(args.rest)
		c.statements.longDataSize += len(args.rest)
	}
}

func (c *Conn) closeStatement(args *decoder) {
	c.results.bypass()
	c.statements.close(uint32(args.uint(4)))
}

func (c *Conn) resetStatement(args *decoder) error {
	s, err := c.statements.find(args)
	if err == nil {
		c.statements.dropLongData(s)
		c.statements.closeCursor(s)
	}
	return err
}
