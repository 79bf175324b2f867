package schema

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cqsql/cqsql/internal/storage/codec"
)

// A record is written in the oldest format that can hold it. In format 2, a table's keys follow PAD SPACE. In format 3, its rows have several layouts.
const firstFormat, paddedFormat, mixedFormat, newestFormat = 1, 2, 3, 3

// kind is the second byte of a record's key. These numbers reach disk.
type kind byte

const (
	accounts    kind = 'a'
	databases   kind = 'd'
	foreignKeys kind = 'f'
	triggers    kind = 'g'
	procedures  kind = 'p'
	tables      kind = 't'
	views       kind = 'v'
)

// Record is one stored object of the schema. It is never changed once it is in a Schema.
type Record interface {
	kind() kind
	name() (database, name string)
}

// Key is where a record is stored. Names in it are in lower case, as they ignore case.
type Key string

// KeyOf returns the key of the record of type R with that name. A Database has
// no name of its own, and Accounts have neither.
func KeyOf[R Record](database, name string) Key {
	var none R
	return none.kind().key(database, name)
}

func (k kind) key(database, name string) Key {
	return Key(string([]byte{codec.PrefixSchema, byte(k)}) + strings.ToLower(database) + "\x00" + strings.ToLower(name))
}

// Change is a record with its stored bytes, or else the removal of one.
type Change struct {
	Key     Key
	Record  Record // nil for a removal
	Encoded []byte
}

type envelope[R any] struct {
	Format int `json:"format"`
	Record R   `json:"record"`
}

// Put returns the change that stores a record.
func Put(record Record) (Change, error) {
	format := firstFormat
	if table, ok := record.(*Table); ok && table.OldestLayout != 0 {
		format = mixedFormat
	} else if HasPaddedKeys(record) {
		format = paddedFormat
	}
	encoded, err := json.Marshal(envelope[Record]{Format: format, Record: record})
	if err != nil {
		return Change{}, fmt.Errorf("encode schema record: %w", err)
	}
	return Change{Key: record.kind().key(record.name()), Record: record, Encoded: encoded}, nil
}

// KeyFor returns the key of a record.
func KeyFor(record Record) Key { return record.kind().key(record.name()) }

func decode(key Key, encoded []byte) (Record, error) {
	var stored envelope[json.RawMessage]
	if err := json.Unmarshal(encoded, &stored); err != nil || len(key) < 2 {
		return nil, fmt.Errorf("%w: schema record %q is not readable", codec.ErrCorrupt, key)
	}
	record := kind(key[1]).newRecord()
	if stored.Format > newestFormat || record == nil {
		return nil, fmt.Errorf("schema record %q, in format %d, comes from a newer server; this one knows format %d",
			key, stored.Format, newestFormat)
	}
	if err := json.Unmarshal(stored.Record, record); err != nil {
		return nil, fmt.Errorf("%w: schema record %q: %w", codec.ErrCorrupt, key, err)
	}
	if table, ok := record.(*Table); ok && stored.Format < paddedFormat {
		for index := range table.paddingIndexes {
			index.Unpadded = true
		}
	}
	return record, nil
}

func (k kind) newRecord() Record {
	switch k {
	case accounts:
		return &Accounts{}
	case databases:
		return &Database{}
	case foreignKeys:
		return &ForeignKey{}
	case triggers:
		return &Trigger{}
	case procedures:
		return &Procedure{}
	case tables:
		return &Table{}
	case views:
		return &View{}
	}
	return nil
}

// LayoutIn returns the number of the layout in a table's stored record, or zero.
func LayoutIn(encoded []byte) uint32 {
	var stored envelope[struct{ Layout uint32 }]
	_ = json.Unmarshal(encoded, &stored) // zero if it cannot be read
	return stored.Record.Layout
}
