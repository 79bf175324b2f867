package operator

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/cqsql/cqsql/internal/budget"
)

// entrySize returns about how many bytes a map takes for a key and a word.
func entrySize(key []byte) int64 {
	const overhead = 56
	return overhead + int64(len(key))
}

// rowSet holds rows by their keys, each with a count.
type rowSet struct {
	keyer   *Keyer
	width   int // of the keyer's rows; 0 if it takes them whole
	counts  map[string]int
	account budget.Account
}

// newRowSet returns a set in which rows are equal if all their columns are.
func newRowSet(ctx *sql.Context, schema sql.Schema) *rowSet {
	columns := make([]sql.Expression, len(schema))
	for i, c := range schema {
		columns[i] = expression.NewGetField(i, c.Type, c.Name, true)
	}
	return &rowSet{keyer: NewKeyer(ctx, columns), width: len(schema), counts: map[string]int{}, account: budget.Open(ctx)}
}

// find returns a row's key, which is valid until the next call, and its count.
func (s *rowSet) find(ctx *sql.Context, row sql.Row) (key []byte, count int, err error) {
	if s.width > 0 {
		row = own(row, s.width)
	}
	key, err = s.keyer.Key(ctx, row)
	return key, s.counts[string(key)], err
}

// add counts a row once more.
func (s *rowSet) add(ctx *sql.Context, row sql.Row) error {
	key, count, err := s.find(ctx, row)
	if err == nil && count == 0 {
		err = s.account.Add(entrySize(key))
	}
	if err == nil {
		s.counts[string(key)] = count + 1
	}
	return err
}

// addIfNew adds a row unless the set has it, and reports whether it did.
func (s *rowSet) addIfNew(ctx *sql.Context, row sql.Row) (bool, error) {
	key, count, err := s.find(ctx, row)
	if err != nil || count > 0 {
		return false, err
	}
	s.counts[string(key)] = 1
	return true, s.account.Add(entrySize(key))
}

// take counts a row once less, and reports whether the set had it.
func (s *rowSet) take(ctx *sql.Context, row sql.Row) (bool, error) {
	key, count, err := s.find(ctx, row)
	if err != nil || count == 0 {
		return false, err
	}
	s.counts[string(key)] = count - 1
	return true, nil
}

// release ends the use of the set.
func (s *rowSet) release() {
	s.counts = nil
	s.account.Clear()
}
