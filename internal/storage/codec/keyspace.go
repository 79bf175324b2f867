// Package codec lays out the store's keys and encodes rows.
package codec

import "encoding/binary"

// The first byte of a key says who owns it. These numbers reach disk.
const (
	PrefixStaged  byte = 'b' // the change records of large commits, by table and stage
	PrefixChanges byte = 'c' // change records, by table and commit timestamp
	PrefixData    byte = 'd' // rows and index entries, by space
	PrefixChunks  byte = 'e' // those that have settled, by space
	PrefixJobs    byte = 'j' // the history of compute jobs
	PrefixLeases  byte = 'l' // the nodes' leases
	PrefixMeta    byte = 'm' // the format version, fence, ceiling, id counters, and which table last had a name
	PrefixNodes   byte = 'n' // a cluster's members, leader and keys
	PrefixQueries byte = 'q' // continuous queries and their progress
	PrefixSchema  byte = 's' // databases, tables, views and accounts
	PrefixUpkeep  byte = 'u' // what maintenance knows of each table
)

// TableID names a table for its whole life, through renames and rebuilds.
type TableID uint64

// SpaceID names one run of keys: a table's rows, or the entries of one index.
// TRUNCATE and rebuilds move a table to new spaces.
type SpaceID uint64

// SpacePrefixLen is the length of what Prefix returns.
const SpacePrefixLen = 9

// Prefix returns a new slice holding the bytes that start every key of the space.
func (s SpaceID) Prefix() []byte {
	const typicalKeyLen = 32
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, typicalKeyLen), PrefixData), uint64(s))
}

// UpkeepKey returns the key of one thing that maintenance knows of a table. With no name it is the prefix of them all.
func UpkeepKey(table TableID, name string) []byte {
	return append(binary.BigEndian.AppendUint64([]byte{PrefixUpkeep}, uint64(table)), name...)
}

// MetaKey returns the key of a named piece of the server's own state.
func MetaKey(name string) []byte { return append([]byte{PrefixMeta}, name...) }

// SpaceOf returns the space of a row's key or an index entry's, and false for any other key.
func SpaceOf(key []byte) (SpaceID, bool) {
	if len(key) < SpacePrefixLen || key[0] != PrefixData {
		return 0, false
	}
	return SpaceID(binary.BigEndian.Uint64(key[1:])), true
}
