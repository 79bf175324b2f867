package cq

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// The second byte of a key. These reach disk.
const (
	recordPrefix      = 'r' // then the query's key
	usePrefix         = 'u' // then a table's id, a use, and the key of a query that uses it so
	truncationsPrefix = 't' // then the query's key
	tailsPrefix       = 'l' // then the id of a query's tails, a series and a bucket
	pointsPrefix      = 'p' // then the id of a query's points, a group and a time
)

// use is what a query does with a table.
type use byte

const (
	reads  use = 'r'
	writes use = 'w'
)

// recordsObject is what the locks on records are shown under. No table has its id.
var recordsObject = lock.Object{ID: 1 << 63, Name: "sys.CONTINUOUS_QUERIES"}

// key is a query's database and name, in lower case.
type key string

func keyOf(schema, name string) key { return key(strings.ToLower(schema + "\x00" + name)) }

func (k key) stored() []byte { return append([]byte{codec.PrefixQueries, recordPrefix}, k...) }
func (k key) String() string { return strings.Replace(string(k), "\x00", ".", 1) }

func (k key) truncations() []byte {
	return append([]byte{codec.PrefixQueries, truncationsPrefix}, k...)
}

func pointsOf(id string) []byte { return append([]byte{codec.PrefixQueries, pointsPrefix}, id...) }

func (k key) split() (schema, name string) {
	schema, name, _ = strings.Cut(string(k), "\x00")
	return schema, name
}

func usesOf(table codec.TableID) []byte {
	return binary.BigEndian.AppendUint64([]byte{codec.PrefixQueries, usePrefix}, uint64(table))
}

// useKeys returns the keys under which the query's tables find it.
func (q *query) useKeys() [][]byte {
	keys := [][]byte{append(append(usesOf(q.Target.ID), byte(writes)), q.key()...)}
	for _, table := range q.Tables {
		keys = append(keys, append(append(usesOf(table), byte(reads)), q.key()...))
	}
	return keys
}

func errNoQuery(k key) error {
	return sqlerr.New(sqlerr.NoSuchQuery, "Unknown continuous query '%s'", k)
}

func decodeNamed(k key, encoded []byte) (*query, error) {
	q, err := decode(encoded)
	if err != nil {
		return nil, sqlerr.New(sqlerr.StorageFailed, "Continuous query %s cannot be used, only dropped or replaced: %v", k, err)
	}
	return q, nil
}

func load(ctx context.Context, reader store.Reader, k key) (*query, error) {
	encoded, found, err := reader.Get(ctx, k.stored())
	if err != nil {
		return nil, fmt.Errorf("read continuous query %s: %w", k, err)
	}
	if !found {
		return nil, errNoQuery(k)
	}
	return decodeNamed(k, encoded)
}

// lockRecord locks a query's record, and returns it as it then is, or nil. All
// that the statement reads afterwards is at least that new.
func lockRecord(ctx context.Context, st *txn.Statement, k key) ([]byte, error) {
	if err := st.LockKey(ctx, recordsObject, k.stored(), lock.X, txn.Block); err != nil {
		return nil, err
	}
	st.Refresh()
	encoded, _, err := st.Current(ctx, k.stored())
	return encoded, err
}

// lockQuery is lockRecord for a query that must exist.
func lockQuery(ctx context.Context, st *txn.Statement, k key) (*query, error) {
	encoded, err := lockRecord(ctx, st, k)
	if err != nil {
		return nil, err
	}
	if encoded == nil {
		return nil, errNoQuery(k)
	}
	return decodeNamed(k, encoded)
}

// save stores a locked query's progress.
func (q *query) save(st *txn.Statement) error {
	encoded, err := q.encode()
	if err != nil {
		return err
	}
	return st.Put(q.key().stored(), encoded)
}

// add stores a new query.
func (q *query) add(st *txn.Statement) error {
	for _, k := range q.useKeys() {
		if err := st.Put(k, []byte{1}); err != nil {
			return err
		}
	}
	return q.save(st)
}

// remove deletes a locked record, which may be damaged, and its uses.
func remove(ctx context.Context, st *txn.Statement, k key, encoded []byte) error {
	uses, err := useKeysOf(ctx, st, k, encoded)
	if err != nil {
		return err
	}
	for _, stored := range append(uses, k.stored()) {
		if err := st.Delete(stored); err != nil {
			return err
		}
	}
	return nil
}

// dropPoints removes what FILL has kept, when the transaction commits.
func (q *query) dropPoints(st *txn.Statement) {
	if q != nil && q.Points != "" {
		st.DeleteRangeOnCommit(store.PrefixSpan(pointsOf(q.Points)))
	}
}

func (q *query) dropTails(st *txn.Statement) {
	if q != nil && q.Tails != "" {
		st.DeleteRangeOnCommit(store.PrefixSpan(q.tailsPrefix()))
	}
}

// useKeysOf takes a query's uses from its record, or if that is damaged, looks through them all.
func useKeysOf(ctx context.Context, st *txn.Statement, k key, encoded []byte) (uses [][]byte, err error) {
	if q, err := decode(encoded); err == nil {
		return q.useKeys(), nil
	}
	view, err := st.Latest(ctx)
	if err != nil {
		return nil, err
	}
	err = store.Each(ctx, view, store.PrefixSpan([]byte{codec.PrefixQueries, usePrefix}), func(stored, _ []byte) error {
		if key(stored[len(usesOf(0))+1:]) == k {
			uses = append(uses, bytes.Clone(stored))
		}
		return nil
	})
	return uses, err
}

// users returns the queries that use a table in one way.
func users(ctx context.Context, reader store.Reader, table codec.TableID, u use) (keys []key, err error) {
	prefix := append(usesOf(table), byte(u))
	err = store.Each(ctx, reader, store.PrefixSpan(prefix), func(stored, _ []byte) error {
		keys = append(keys, key(stored[len(prefix):]))
		return nil
	})
	return keys, err
}

// loadUsers returns those queries, with their bodies parsed.
func loadUsers(ctx context.Context, reader store.Reader, table codec.TableID, u use) ([]*query, error) {
	keys, err := users(ctx, reader, table, u)
	queries := make([]*query, len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		if queries[i], err = load(ctx, reader, keys[i]); err == nil {
			_, err = queries[i].parseBody()
		}
	}
	if err != nil {
		return nil, err
	}
	return queries, nil
}

// writerOf returns the query whose target a table is, or nil.
func writerOf(ctx context.Context, reader store.Reader, table codec.TableID) (*query, error) {
	keys, err := users(ctx, reader, table, writes)
	if len(keys) == 0 || err != nil {
		return nil, err
	}
	return load(ctx, reader, keys[0])
}

// eachRecord visits the records whose keys begin with prefix, in order.
func eachRecord(ctx context.Context, reader store.Reader, prefix key, visit func(key, []byte) error) error {
	return store.Each(ctx, reader, store.PrefixSpan(prefix.stored()), func(stored, encoded []byte) error {
		return visit(key(stored[len(key("").stored()):]), encoded)
	})
}

func eachStored(ctx context.Context, s store.Store, visit func(key, []byte) error) error {
	return store.View(ctx, s, func(reader store.Reader) error { return eachRecord(ctx, reader, "", visit) })
}

// Verify fails unless every record can be read, and its tables know of it.
func Verify(ctx context.Context, reader store.Reader) error {
	return eachRecord(ctx, reader, "", func(k key, encoded []byte) error {
		q, err := decodeNamed(k, encoded)
		if err != nil {
			return err
		}
		for _, use := range q.useKeys() {
			if _, found, err := reader.Get(ctx, use); err != nil {
				return err
			} else if !found {
				return fmt.Errorf("%w: a table does not know that continuous query %s uses it", codec.ErrCorrupt, k)
			}
		}
		return nil
	})
}
