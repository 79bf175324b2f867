// Package schema holds the stored definitions of databases, tables and the rest,
// as immutable versions that statements share. It serves the server and is not a
// supported API.
package schema

import (
	"iter"
	"strings"
	"sync"

	"github.com/google/btree"
)

// Schema is all records at one moment. It never changes, and is safe for concurrent use.
type Schema struct {
	cloning sync.Mutex // a tree's Clone may run beside readers, but not beside itself
	records *btree.BTreeG[Change]

	relating sync.Once
	related  map[*Table]*Related
}

// Empty returns a schema with no records.
func Empty() *Schema {
	const degree = 16
	return &Schema{records: btree.NewG(degree, func(a, b Change) bool { return a.Key < b.Key })}
}

// With returns the schema after the changes, sharing all else with s.
func (s *Schema) With(changes ...Change) *Schema {
	s.cloning.Lock()
	next := &Schema{records: s.records.Clone()}
	s.cloning.Unlock()
	for _, change := range changes {
		if change.Record == nil {
			next.records.Delete(change)
		} else {
			next.records.ReplaceOrInsert(change)
		}
	}
	return next
}

// Encoded returns the stored bytes of a record, or nil.
func (s *Schema) Encoded(key Key) []byte {
	stored, _ := s.records.Get(Change{Key: key})
	return stored.Encoded
}

// Find returns the record of type R with that name, in any case. See KeyOf.
func Find[R Record](s *Schema, database, name string) (R, bool) {
	if s.records.Len() == 0 { // as a session's temporary tables mostly are
		var none R
		return none, false
	}
	stored, _ := s.records.Get(Change{Key: KeyOf[R](database, name)})
	record, ok := stored.Record.(R)
	return record, ok
}

// In returns a database's records of type R, by name.
func In[R Record](s *Schema, database string) iter.Seq[R] {
	return withPrefix[R](s, KeyOf[R](database, ""))
}

// All returns every record of type R, by database and name.
func All[R Record](s *Schema) iter.Seq[R] {
	return withPrefix[R](s, KeyOf[R]("", "")[:2])
}

func withPrefix[R Record](s *Schema, prefix Key) iter.Seq[R] {
	return func(yield func(R) bool) {
		s.records.AscendGreaterOrEqual(Change{Key: prefix}, func(stored Change) bool {
			record, ok := stored.Record.(R)
			return ok && strings.HasPrefix(string(stored.Key), string(prefix)) && yield(record)
		})
	}
}
