package run

import (
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// runner is a Program as its subqueries see it.
type runner Program

// subquery remembers its answers by the values of the outer columns that it reads.
type subquery struct {
	*frame
	query *plan.Query
	rows  operator
	outer []int
	key   []byte

	answers map[string]sql.Row // the one row, or nil for none
	hits    int
	account budget.Account

	members  *vector.Index // for the last key
	ofKey    string
	withNull []int32 // those of them that have one
	probe    []*vector.Vector
	found    []int32
	hashes   []uint64
}

func (p *Program) subqueryOf(q *plan.Query) *subquery {
	s := p.subqueries[q]
	if s == nil {
		if p.subqueries == nil {
			p.subqueries = map[*plan.Query]*subquery{}
		}
		s = &subquery{frame: &p.main, query: q, rows: p.main.exactly(q.Root, q.Columns), outer: q.Outer.IDs()}
		p.subqueries[q] = s
	}
	return s
}

func (s *subquery) forget() {
	s.rows.close()
	s.account.Clear()
	s.answers, s.hits, s.members, s.withNull = nil, 0, nil, s.withNull[:0]
}

func (r *runner) Answer(e *plan.Subquery) (_ vector.Value, err error) {
	s := (*Program)(r).subqueryOf(e.Query)
	s.key = s.key[:0]
	for _, id := range s.outer {
		if s.key, err = coltype.Pack(s.ctx, s.key, s.registers[id]); err != nil {
			return nil, err
		}
	}
	if e.Kind == plan.Member {
		return s.has(e.Operands)
	}
	row, err := s.row(e.Kind)
	switch {
	case e.Kind == plan.Exists:
		return row != nil, err
	case row == nil:
		return nil, err
	}
	return row[e.At], err
}

var errEnough = errors.New("enough rows")

func (s *subquery) row(kind plan.SubqueryKind) (row sql.Row, err error) {
	const trial, mostBytes, entrySize = 2048, 8 << 20, 96
	row, known := s.answers[string(s.key)]
	if known {
		s.hits++
		return row, nil
	}
	err = drain(s.rows, func(b *vector.Batch) error {
		if kind == plan.Scalar && (row != nil || len(b.Rows) > 1) {
			return sqlerr.New(sqlerr.SubqueryRows, "Subquery returns more than 1 row")
		}
		row = make(sql.Row, len(b.Columns))
		for c, column := range b.Columns {
			row[c] = column.Value(int(b.Rows[0]))
		}
		if kind == plan.Exists {
			return errEnough
		}
		return nil
	})
	if sqlerr.Is(err, sqlerr.SubqueryRows) && s.Write != nil && s.Write.Ignore {
		s.ctx.Warn(int(sqlerr.SubqueryRows), "Subquery returns more than 1 row")
		row, err = nil, nil
	}
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	if s.query.Volatile {
		return row, nil
	}
	if s.answers == nil || s.account.Used() > min(mostBytes, budget.Of(s.ctx).Share()) || len(s.answers) > trial && s.hits == 0 {
		s.account.Clear()
		s.answers, s.hits, s.account = map[string]sql.Row{}, 0, budget.Open(s.ctx)
	}
	s.answers[string(s.key)] = row
	return row, s.account.Add(entrySize + int64(len(s.key)) + budget.RowSize(row))
}

// has is IN: NULL if no row is equal, but one might be.
func (s *subquery) has(operands []sql.Expression) (vector.Value, error) {
	if s.members == nil || s.query.Volatile || s.ofKey != string(s.key) {
		if err := s.collect(); err != nil {
			return nil, err
		}
	}
	isWhole := true
	for i, operand := range operands {
		if err := s.evaluate(operand, s.probe[i], 0); err != nil {
			return nil, err
		}
		isWhole = isWhole && !s.probe[i].Nulls[0]
	}
	candidates := s.members.Len
	if isWhole {
		s.hashes = vector.Hash(s.hashes, s.probe, vector.Span(0, 1))
		if s.found = s.members.Find(s.found, s.probe, vector.Span(0, 1), s.hashes); s.found[0] != vector.Absent {
			return true, nil
		}
		candidates = len(s.withNull)
	}
	for i := range candidates {
		if isWhole {
			i = int(s.withNull[i])
		}
		if s.mayEqual(i) {
			return nil, nil
		}
	}
	return false, nil
}

func (s *subquery) mayEqual(member int) bool {
	for c, column := range s.members.Columns {
		if !column.Nulls[member] && !s.probe[c].Nulls[0] && column.Compare(member, s.probe[c], 0) != 0 {
			return false
		}
	}
	return true
}

func (s *subquery) collect() error {
	if s.forget(); s.probe == nil {
		s.probe = vector.NewEach(s.typesOf(s.query.Columns))
		(&vector.Batch{Columns: s.probe}).Reset(1)
	}
	members := vector.NewIndex(s.typesOf(s.query.Columns))
	s.account = budget.Open(s.ctx)
	err := drain(s.rows, func(b *vector.Batch) error {
		var size int64
		s.found, size = members.Add(s.found, b.Columns, b.Rows)
		return s.account.Add(size)
	})
	for i := range members.Len {
		if slices.ContainsFunc(members.Columns, func(v *vector.Vector) bool { return v.Nulls[i] }) {
			s.withNull = append(s.withNull, int32(i))
		}
	}
	if err == nil {
		s.members, s.ofKey = members, string(s.key)
	}
	return err
}
