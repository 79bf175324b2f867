package txn_test

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/storage/changelog"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/spill"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/store/storetest"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/storage/txn/txntest"
)

var (
	rowKeys = storetest.ShortKeys(prefix)
	values  = rapid.Map(rapid.IntRange(0, 400), func(n int) []byte { return bytes.Repeat([]byte{byte(n)}, n%7*n%300) })
)

// state is what a transaction shows, what it would commit, and what it would log.
type state struct {
	mark             txn.Mark
	visible, durable storetest.Model
	log              []logged
}

type logged struct {
	table codec.TableID
	entry changelog.Entry
}

func (s state) clone() state {
	return state{s.mark, maps.Clone(s.visible), maps.Clone(s.durable), slices.Clone(s.log)}
}

func (s *state) write(key, value []byte) {
	for _, m := range []storetest.Model{s.visible, s.durable} {
		if delete(m, string(key)); value != nil {
			m[string(key)] = string(value)
		}
	}
}

func (s *state) record(table codec.TableID, e changelog.Entry) {
	e.Seq = uint64(len(s.log))
	s.log = append(s.log, logged{table, e})
}

// machine drives one transaction after another, beside plain maps.
type machine struct {
	env     *txntest.Env
	options txn.Options
	tx      *txn.Txn
	s       *txn.Statement
	view    *txn.View
	now     state
	saved   []state // the first is the start of the statement
	scan    *openScan
}

// openScan is an iterator that stays open while the transaction goes on.
type openScan struct {
	it    store.Iterator
	sees  storetest.Model
	rest  []string
	depth int // a rollback to a savepoint below this would undo what it shows
}

func (m *machine) begin(t *rapid.T, committed storetest.Model) {
	var err error
	m.tx = m.env.Begin(m.options)
	m.s, err = m.tx.BeginStatement(t.Context(), txn.StatementOptions{})
	require.NoError(t, err)
	m.view, err = m.s.Latest(t.Context())
	require.NoError(t, err)
	m.now = state{visible: committed, durable: maps.Clone(committed)}
	m.saved = []state{m.now.clone()}
}

func (m *machine) closeScan() {
	if m.scan != nil {
		m.scan.it.Close()
		m.scan = nil
	}
}

func (m *machine) end() {
	m.closeScan()
	m.s.End()
	m.tx.Rollback()
}

func (m *machine) Put(t *rapid.T) {
	key, value := rowKeys.Draw(t, "key"), values.Draw(t, "value")
	require.NoError(t, m.s.Put(key, value))
	m.now.write(key, value)
}

func (m *machine) Delete(t *rapid.T) {
	key := rowKeys.Draw(t, "key")
	require.NoError(t, m.s.Delete(key))
	m.now.write(key, nil)
}

func (m *machine) WriteRow(t *rapid.T) {
	w, op := txn.RowWrite{Table: codec.TableID(rapid.IntRange(1, 2).Draw(t, "table"))}, rapid.IntRange(0, 2).Draw(t, "op")
	if op != 0 {
		w.OldKey, w.Before = rowKeys.Draw(t, "old key"), values.Draw(t, "before")
		m.now.write(w.OldKey, nil)
	}
	if op != 1 {
		w.NewKey, w.After = rowKeys.Draw(t, "new key"), values.Draw(t, "after")
		m.now.write(w.NewKey, w.After)
	}
	require.NoError(t, m.s.WriteRow(w))

	keys := slices.CompactFunc(slices.DeleteFunc([][]byte{w.OldKey, w.NewKey}, func(k []byte) bool { return k == nil }), bytes.Equal)
	change := changelog.Change{Key: keys[0][len(prefix):], Before: w.Before, After: w.After}
	if len(keys) == 2 {
		change.NewKey = keys[1][len(prefix):]
	}
	m.now.record(w.Table, changelog.Entry{Change: change})
}

func (m *machine) Truncate(t *rapid.T) {
	span := store.Span{Start: rowKeys.Draw(t, "start"), End: rowKeys.Draw(t, "end")}
	m.s.DeleteRangeOnCommit(span)
	m.now.durable.DeleteRange(span)
	require.NoError(t, m.s.LogTruncate(2))
	m.now.record(2, changelog.Entry{Truncate: true})
}

func (m *machine) Savepoint(*rapid.T) {
	m.now.mark = m.tx.Mark()
	m.saved = append(m.saved, m.now.clone())
}

func (m *machine) RollBack(t *rapid.T) {
	i := len(m.saved) - 1 - rapid.IntRange(0, len(m.saved)-1).Draw(t, "savepoint")
	if m.scan != nil && i < m.scan.depth {
		m.closeScan()
	}
	if i == 0 {
		m.s.Undo()
	} else {
		m.tx.RollbackTo(m.saved[i].mark)
	}
	m.now, m.saved = m.saved[i].clone(), m.saved[:i+1]
}

func (m *machine) Scan(t *rapid.T) {
	if m.scan == nil {
		dir := store.Direction(rapid.IntRange(0, 1).Draw(t, "direction"))
		m.scan = &openScan{m.view.Scan(t.Context(), rows, dir), maps.Clone(m.now.visible), m.now.visible.Keys(rows, dir), len(m.saved)}
		m.Savepoint(t)
	}
	require.Equal(t, len(m.scan.rest) > 0, m.scan.it.Next())
	if len(m.scan.rest) == 0 {
		m.closeScan()
		return
	}
	require.Equal(t, m.scan.rest[0], string(m.scan.it.Key()))
	require.Equal(t, m.scan.sees[m.scan.rest[0]], string(m.scan.it.Value()))
	m.scan.rest = m.scan.rest[1:]
}

func (m *machine) Commit(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "really") < 3 {
		t.Skip("long transactions find more")
	}
	ts, err := m.tx.Commit(t.Context())
	require.NoError(t, err)
	want := m.now
	m.end()
	m.begin(t, want.durable)
	require.Equal(t, want.durable, storetest.Read(t, m.view, rows))

	var log []logged
	for table := codec.TableID(1); table <= 2; table++ {
		log = append(log, readLog(t, m.view, table, ts)...)
	}
	slices.SortFunc(log, func(a, b logged) int { return int(a.entry.Seq) - int(b.entry.Seq) })
	require.Equal(t, append([]logged(nil), want.log...), log)
}

func readLog(t *rapid.T, from store.Reader, table codec.TableID, ts tso.TSO) (log []logged) {
	r := changelog.Read(t.Context(), from, table, ts, ts+1)
	defer r.Close()
	for r.Next() {
		e := r.Entry()
		e.TSO = 0
		for _, field := range []*[]byte{&e.Key, &e.NewKey, &e.Before, &e.After} {
			*field = bytes.Clone(*field)
		}
		log = append(log, logged{table, e})
	}
	require.NoError(t, r.Err())
	return log
}

func (m *machine) Check(t *rapid.T) {
	m.now.visible.Check(t, m.view, rowKeys)
	key := rowKeys.Draw(t, "current")
	value, found, err := m.s.Current(t.Context(), key)
	require.NoError(t, err)
	wanted, exists := m.now.visible[string(key)]
	require.Equal(t, exists, found)
	require.Equal(t, wanted, string(value))
	past := rapid.SampledFrom(m.saved).Draw(t, "as of")
	past.visible.Check(t, m.view.AsOf(past.mark), rowKeys)
	require.False(t, m.view.AsOf(txn.Mark{}).Dirty())
}

func TestTransactionsMatchPlainMaps(t *testing.T) {
	t.Run("in memory", func(t *testing.T) { matchPlainMaps(t, txn.Options{}) })
	t.Run("frozen at every write", func(t *testing.T) { matchPlainMaps(t, spilling(t, 1)) })
	t.Run("frozen now and then", func(t *testing.T) { matchPlainMaps(t, spilling(t, 700)) })
}

// spilling returns the options of a transaction that goes to disk at some size, and must leave nothing there or in memory.
func spilling(t *testing.T, size int64) txn.Options {
	pool, files := budget.NewPool(64<<20), spill.NewSpace(t.TempDir(), nil).Unlimited()
	t.Cleanup(func() {
		files.Wait()
		require.Zero(t, files.Used())
		require.Zero(t, pool.Used())
	})
	return txn.Options{Memory: pool.NewBudget(math.MaxInt64), Files: files, FreezeAt: size}
}

func matchPlainMaps(t *testing.T, options txn.Options) {
	env := txntest.New(t)
	rapid.Check(t, func(t *rapid.T) {
		var seed store.Batch
		seed.DeleteRange(rows)
		committed := storetest.Model{}
		for _, key := range rapid.SliceOfN(rowKeys, 0, 30).Draw(t, "committed") {
			seed.Put(key, key)
			committed[string(key)] = string(key)
		}
		require.NoError(t, env.Store.Commit(t.Context(), &seed))
		m := &machine{env: env, options: options}
		m.begin(t, committed)
		defer m.end()
		t.Repeat(rapid.StateMachineActions(m))
	})
}

func TestScanGoesOnWhenWhatItShowsIsUndone(t *testing.T) {
	env := txntest.New(t)
	set(t, env, "c", "committed")
	_, s := begin(t, env, txn.Options{})
	view, err := s.Latest(t.Context())
	require.NoError(t, err)
	insert(t, s, "a", "v")
	insert(t, s, "b", "v")
	require.NoError(t, s.Delete(rowKey("c")))

	it := view.Scan(t.Context(), rows, store.Forward)
	defer it.Close()
	var seen []string
	for it.Next() {
		seen = append(seen, strings.TrimPrefix(string(it.Key()), prefix))
		s.Undo()
	}
	require.Equal(t, []string{"a", "c"}, seen)
}

func TestUndoAfterARollbackPastTheStatementsStart(t *testing.T) {
	tx, first := begin(t, txntest.New(t), txn.Options{})
	insert(t, first, "a", "v")
	savepoint := tx.Mark()
	insert(t, first, "b", "v")
	first.End()

	s := statement(t, tx)
	tx.RollbackTo(savepoint)
	insert(t, s, "c", "a longer value")
	insert(t, s, "d", "v")
	s.Undo()
	view, err := s.Latest(t.Context())
	require.NoError(t, err)
	require.Equal(t, storetest.Model{prefix + "a": "v"}, storetest.Read(t, view, rows))
}
