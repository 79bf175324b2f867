package catalog

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

var _ sql.AutoIncrementTable = (*Table)(nil)

func sequenceKey(s schema.Sequence) []byte {
	return codec.MetaKey("sequence/" + strconv.FormatUint(s.ID, 10))
}

func (a *Access) dropSequence(s schema.Sequence) error {
	a.Statement.AfterCommit(func(tso.TSO) { a.catalog.sequences.Forget(sequenceKey(s)) })
	return a.Fail(a.Statement.Delete(sequenceKey(s)))
}

// checkSequenceKeys fails if the last of a table's changes leaves its AUTO_INCREMENT column first in no key.
func checkSequenceKeys(changes []schema.Change) error {
	seen := map[schema.Key]bool{}
	for _, change := range slices.Backward(changes) {
		if def, ok := change.Record.(*schema.Table); ok && !seen[change.Key] && !keysSequence(def) {
			return sql.ErrInvalidAutoIncCols.New()
		}
		seen[change.Key] = true
	}
	return nil
}

func keysSequence(def *schema.Table) bool {
	at := slices.IndexFunc(def.Columns, func(c schema.Column) bool { return c.AutoIncrement })
	return at < 0 || slices.ContainsFunc(append([]schema.Index{def.Primary}, def.Indexes...), func(index schema.Index) bool {
		return len(index.Columns) > 0 && index.Columns[0].ID == def.Columns[at].ID
	})
}

// raiseSequence keeps the sequence from giving the value that a row has been given some other way.
func (a *Access) raiseSequence(ctx context.Context, def *schema.Table, rows *schema.Rows, row []byte) error {
	if value := autoValue(def, rows, row); value != 0 {
		return a.BlockOf(def).Pass(ctx, value)
	}
	return nil
}

// autoValue returns a row's AUTO_INCREMENT column if it has a positive one, or else 0.
func autoValue(def *schema.Table, rows *schema.Rows, row []byte) uint64 {
	at := slices.IndexFunc(def.Columns, func(c schema.Column) bool { return c.AutoIncrement })
	if at < 0 {
		return 0
	}
	switch t, cell := rows.Types[at], rows.Layout.Field(at).Cell(row); {
	case t.Class == coltype.Float:
		return uint64(max(math.Round(math.Float64frombits(cell.Bits)), 0))
	case t.Form.IsSigned():
		return uint64(max(int64(cell.Bits), 0))
	default:
		return cell.Bits
	}
}

// ExpectRows says that an INSERT of so many rows begins. The values that they are given will be consecutive.
func (t *Table) ExpectRows(ctx context.Context, rows int) {
	if a, err := AccessOf(ctx); err == nil && rows > 1 {
		a.BlockOf(t.Definition()).expected = uint64(rows)
	}
}

// GetNextAutoIncrementValue takes the next value, or if one is given, moves the sequence past it.
func (t *Table) GetNextAutoIncrementValue(ctx *sql.Context, given coltype.Value) (uint64, error) {
	a, err := AccessOf(ctx)
	if err != nil {
		return 0, err
	}
	if given == nil {
		return a.BlockOf(t.Definition()).Take(ctx)
	}
	if at := slices.IndexFunc(t.columns(), func(c *sql.Column) bool { return c.AutoIncrement }); at >= 0 {
		if _, _, err := coltype.Strict(t.columns()[at].Type).Convert(ctx, given); err != nil {
			return 0, err // a value that will be refused must not use up the sequence
		}
	}
	converted, _, err := coltype.Strict(types.Uint64).Convert(ctx, given)
	value, ok := converted.(uint64)
	if err != nil || !ok {
		return 0, err
	}
	return value, a.BlockOf(t.Definition()).Given(ctx, value)
}

// PeekNextAutoIncrementValue returns the next value without taking it.
func (t *Table) PeekNextAutoIncrementValue(ctx *sql.Context) (uint64, error) {
	if !t.columns().HasAutoIncrement() {
		return 0, sql.ErrNoAutoIncrementCol
	}
	a, err := AccessOf(ctx)
	if err != nil {
		return 0, err
	}
	next, err := a.BlockOf(t.Definition()).draw(ctx, store.Draw{})
	at := slices.IndexFunc(t.columns(), func(c *sql.Column) bool { return c.AutoIncrement })
	if _, inRange, _ := t.columns()[at].Type.Convert(ctx, next); inRange != sql.InRange {
		next-- // it stops at the greatest value
	}
	return next, err
}

// AutoIncrementSetter serves ALTER TABLE ... AUTO_INCREMENT.
func (t *Table) AutoIncrementSetter(*sql.Context) sql.AutoIncrementSetter { return sequenceSetter{t} }

type sequenceSetter struct{ table *Table }

// SetAutoIncrementValue starts a new sequence at next, or past the highest value in the table.
func (s sequenceSetter) SetAutoIncrementValue(ctx *sql.Context, next uint64) error {
	t := s.table
	if err := t.settleToRead(ctx); err != nil {
		return err
	}
	return t.redefine(ctx, func(def *schema.Table) error {
		err := t.EachRow(ctx, func(_, row []byte) error {
			next = max(next, min(autoValue(t.Definition(), t.Rows(), row), math.MaxUint64-1)+1)
			return nil
		})
		if err != nil {
			return err
		}
		id, err := newSpace(ctx)
		def.Sequence = schema.Sequence{ID: uint64(id), Start: max(next, 1)}
		return err
	})
}

// AcquireAutoIncrementLock has nothing to lock: a statement draws its values as one block.
func (sequenceSetter) AcquireAutoIncrementLock(*sql.Context) (func(), error) { return func() {}, nil }

func (sequenceSetter) Close(*sql.Context) error { return nil }
