package kill

import (
	"encoding/binary"
	"fmt"

	"github.com/google/uuid"
)

// NodeID names one run of one server process.
type NodeID uint32

func (n NodeID) String() string { return fmt.Sprintf("%08x", uint32(n)) }

// ID names a query, a transaction or a job. It is a version 8 UUID whose first
// four bytes are the owning node, so that a kill can go straight to that node.
// The zero ID names nothing.
type ID uuid.UUID

// ParseID reads the 36-character form that String writes.
func ParseID(text string) (ID, error) {
	id, err := uuid.Parse(text)
	if err != nil || len(text) != len(ID{}.String()) {
		return ID{}, fmt.Errorf("%q is not an id: expected a UUID as the sys views show it", text)
	}
	return ID(id), nil
}

// Node returns the node that issued the id.
func (id ID) Node() NodeID { return NodeID(binary.BigEndian.Uint32(id[:])) }

// IsZero reports whether id names nothing.
func (id ID) IsZero() bool { return id == ID{} }

func (id ID) String() string { return uuid.UUID(id).String() }

// MarshalText writes the form of String.
func (id ID) MarshalText() ([]byte, error) { return uuid.UUID(id).MarshalText() }

// UnmarshalText reads the form of String.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}
