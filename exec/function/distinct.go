package function

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// seen is the different lists of values that one group has had.
type seen struct {
	reservation
	keys map[string]struct{}
	key  []byte
}

// add makes a value part of the next list.
func (s *seen) add(ctx *sql.Context, v Value, t sql.Type) (err error) {
	s.key, err = coltype.KeyEncoderOf(t).Append(ctx, s.key, v)
	return err
}

// isNew ends a list, and reports whether it is the first of its kind.
func (s *seen) isNew(ctx *sql.Context) (bool, error) {
	const entrySize, mapSize = 48, 256
	key := s.key
	s.key = s.key[:0]
	if _, found := s.keys[string(key)]; found {
		return false, nil
	}
	size := int64(len(key)) + entrySize
	if s.keys == nil {
		s.keys, size = map[string]struct{}{}, size+mapSize
	}
	s.keys[string(key)] = struct{}{}
	return true, s.grow(ctx, size)
}

func (s *seen) Dispose(ctx *sql.Context) {
	s.reservation.Dispose(ctx)
	s.keys = nil
}

// distinct is the DISTINCT in an aggregate: the value of its first argument,
// or NULL if any is NULL or they have come together before. Each copy starts
// with none seen.
//
// The engine's holds any number of values, ignores the collation, and takes
// values for equal if a hash of their text is.
type distinct struct {
	args []sql.Expression
	seen seen
}

// NewDistinct returns the argument of an aggregate of the distinct values of some expressions.
func NewDistinct(args ...sql.Expression) sql.Expression { return &distinct{args: args} }

func (d *distinct) Resolved() bool                 { return call{args: d.args}.Resolved() }
func (d *distinct) Children() []sql.Expression     { return d.args }
func (d *distinct) Type(ctx *sql.Context) sql.Type { return d.args[0].Type(ctx) }
func (d *distinct) IsNullable(*sql.Context) bool   { return true }
func (d *distinct) Dispose(ctx *sql.Context)       { d.seen.Dispose(ctx) }

func (d *distinct) String() string {
	return "DISTINCT " + strings.Join(call{args: d.args}.spelledArgs(), ", ")
}

func (d *distinct) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return NewDistinct(children...), nil
}

func (d *distinct) Eval(ctx *sql.Context, row sql.Row) (first Value, err error) {
	d.seen.key = d.seen.key[:0]
	for i, arg := range d.args {
		v, err := arg.Eval(ctx, row)
		if v == nil || err != nil {
			return nil, err
		}
		if err := d.seen.add(ctx, v, arg.Type(ctx)); err != nil {
			return nil, err
		}
		if i == 0 {
			first = v
		}
	}
	if isNew, err := d.seen.isNew(ctx); !isNew || err != nil {
		return nil, err
	}
	return first, nil
}
