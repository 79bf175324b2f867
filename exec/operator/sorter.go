package operator

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/cqsql/cqsql/internal/budget"
)

// sorter orders rows by keys that it evaluates once for each. It holds only the
// keys: a row is known by its number, which is the order in which it was added.
// Equal rows keep that order.
type sorter struct {
	columns []sortColumn
	keys    list[sortKey] // of row n, from n * len(columns) on
	rows    int
	next    []sortKey // of the row last evaluated
}

// place is a row in sorted order, with the rank of its first key.
type place struct {
	rank uint64
	row  int
}

func newSorter(ctx *sql.Context, conditions sql.SortConditions) *sorter {
	s := &sorter{columns: make([]sortColumn, len(conditions)), next: make([]sortKey, len(conditions))}
	for i, condition := range conditions {
		s.columns[i] = newSortColumn(ctx, condition)
	}
	return s
}

// evaluate readies a row's keys for add.
func (s *sorter) evaluate(ctx *sql.Context, row sql.Row) (err error) {
	var size int64
	for i := 0; i < len(s.columns) && err == nil; i++ {
		s.next[i], err = s.columns[i].key(ctx, row)
		if text, ok := s.next[i].value.(string); ok && err == nil {
			if size += int64(len(text)); size > budget.Large {
				err = budget.Of(ctx).Allows(size)
			}
		}
	}
	return err
}

// add keeps the keys in next, and returns the bytes that sorting them takes.
func (s *sorter) add() int64 {
	const placeSize, keySize = 16, 24
	size := int64(placeSize)
	for i, key := range s.next {
		s.keys.add(key)
		size += keySize
		if _, isRowsOwn := s.columns[i].expression.(*expression.GetField); !isRowsOwn || s.columns[i].collator != nil {
			size += budget.ValueSize(key.value)
		}
	}
	s.rows++
	return size
}

func (s *sorter) key(row, column int) *sortKey { return s.keys.at(row*len(s.columns) + column) }

// precedes reports whether the row last evaluated comes before one that was added.
func (s *sorter) precedes(ctx *sql.Context, row int) (bool, error) {
	for i := range s.columns {
		if order, err := s.columns[i].order(ctx, &s.next[i], s.key(row, i)); order != 0 || err != nil {
			return order < 0, err
		}
	}
	return false, nil
}

// compare orders two rows by their first columns.
func (s *sorter) compare(ctx *sql.Context, a, b, columns int) (int, error) {
	for i := range columns {
		if order, err := s.columns[i].order(ctx, s.key(a, i), s.key(b, i)); order != 0 || err != nil {
			return order, err
		}
	}
	return 0, nil
}

// sort returns the rows in order.
func (s *sorter) sort(ctx *sql.Context) ([]place, error) {
	places := make([]place, s.rows)
	var flip uint64
	ranked := len(s.columns) > 0 && s.columns[0].rank != nil
	if ranked && s.columns[0].descending {
		flip = ^flip
	}
	for row := range places {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if places[row].row = row; ranked {
			places[row].rank = s.key(row, 0).rank ^ flip
		}
	}
	rankDecides := ranked && len(s.columns) == 1 && s.columns[0].exact
	return places, sortPlaces(ctx, places, func(a, b place) (int, error) {
		if rankDecides && a.rank != flip { // that is NULL's rank too
			return 0, nil
		}
		return s.compare(ctx, a.row, b.row, len(s.columns))
	})
}

// abandoned is the panic that leaves slices.SortFunc, which has no other way out.
type abandoned struct{ err error }

// sortPlaces sorts by rank, then by untie, and then by row.
func sortPlaces(ctx *sql.Context, places []place, untie func(a, b place) (int, error)) (err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case abandoned:
			err = recovered.err
		default:
			panic(recovered)
		}
	}()
	var steps uint8
	slices.SortFunc(places, func(a, b place) int {
		if steps++; steps == 0 && ctx.Err() != nil {
			panic(abandoned{ctx.Err()})
		}
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		order, err := untie(a, b)
		if err != nil {
			panic(abandoned{err})
		}
		return cmp.Or(order, a.row-b.row)
	})
	return nil
}
