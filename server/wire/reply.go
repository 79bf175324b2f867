package wire

import (
	"encoding/binary"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// OK is the result of a statement that returns no rows.
type OK struct {
	Affected, InsertID uint64
	Info               string // such as "Rows matched: 1  Changed: 1  Warnings: 0"
}

// terminator is the last packet of a result.
type terminator struct {
	OK
	afterRows bool
	status    Status
	warnings  uint16
}

func (c *Conn) writeTerminator(t terminator) {
	if t.afterRows && !c.can(capDeprecateEOF) {
		c.writeEOF(t.status, t.warnings)
		return
	}
	mark := byte(markOK)
	if t.afterRows {
		mark = markEOF
	}
	start := c.stream.begin()
	b := appendCount(appendCount(append(c.stream.out, mark), t.Affected), t.InsertID)
	b = binary.LittleEndian.AppendUint16(b, uint16(t.status))
	b = binary.LittleEndian.AppendUint16(b, t.warnings)
	if t.Info != "" {
		b = appendCounted(b, t.Info)
	}
	c.stream.out = b
	c.stream.end(start)
}

func (c *Conn) writeEOF(status Status, warnings uint16) {
	c.stream.write([]byte{markEOF, byte(warnings), byte(warnings >> 8), byte(status), byte(status >> 8)})
}

func (c *Conn) writeError(err error) {
	e := sqlerr.From(err)
	state := e.SQLState()
	if len(state) != len("HY000") {
		state = e.Code.State()
	}
	b := binary.LittleEndian.AppendUint16([]byte{markError}, uint16(e.Code))
	c.stream.write(append(b, "#"+state+e.Message...))
}

// writeColumns writes a list of definitions, and its end for clients that want one.
func (c *Conn) writeColumns(columns []Column, marks Status) {
	for i := range columns {
		start := c.stream.begin()
		c.stream.out = columns[i].appendDefinition(c.stream.out)
		c.stream.end(start)
	}
	if len(columns) > 0 && !c.can(capDeprecateEOF) {
		c.writeEOF(c.status|marks, 0)
	}
}
