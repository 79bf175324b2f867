package run

import (
	"cmp"
	"iter"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const (
	invalidJSONCast  sqlerr.Code = 3156
	missingJSONValue sqlerr.Code = 3665
	notJSONScalar    sqlerr.Code = 3666
)

func (f *frame) newJSONTable(n *plan.JSONTable) operator {
	op := f.newBoxed(&n.Step, n.Columns)
	op.begin = func() (func() (sql.Row, error), error) {
		document, err := n.Document.Eval(f.ctx, f.registers)
		if document == nil || err != nil {
			return nil, err
		}
		held := budget.Open(f.ctx)
		root, err := function.Member(f.ctx, document, types.JSON)
		t := &jsonTable{frame: f, columns: n.Columns, row: make(sql.Row, len(n.Columns))}
		next, stop := iter.Pull(func(yield func(error) bool) { t.nest(n.Nest, root, yield) })
		op.end = func() {
			stop()
			held.Clear()
		}
		return func() (sql.Row, error) {
			if err, more := next(); !more || err != nil {
				return nil, err
			}
			return t.row, nil
		}, cmp.Or(err, held.Add(budget.ValueSize(document)))
	}
	return op
}

type jsonTable struct {
	*frame
	columns []*plan.Column
	row     sql.Row
	stopped bool
}

// nest yields a row for each match of a nest, or for each of those within that. It reports whether it had any.
func (t *jsonTable) nest(nest *plan.JSONNest, within function.Value, yield func(error) bool) bool {
	matches := nest.Path.Find(within)
	for i := 0; i < len(matches) && !t.stopped; i++ {
		var err error
		for _, field := range nest.Fields {
			if t.row[field.At] = int64(i + 1); field.Path != nil && err == nil {
				t.row[field.At], err = t.value(field, field.Path.Find(matches[i]))
			}
		}
		hadRows := false
		for _, nested := range nest.Nested {
			hadRows = err == nil && t.nest(nested, matches[i], yield) || hadRows
		}
		t.stopped = t.stopped || !hadRows && !yield(err)
	}
	for _, field := range nest.Fields {
		t.row[field.At] = nil
	}
	return len(matches) > 0
}

func (t *jsonTable) value(field plan.JSONField, found []function.Value) (value function.Value, err error) {
	column := t.columns[field.At]
	switch {
	case field.Exists:
		return t.converted(column, min(len(found), 1))
	case len(found) == 0 && field.OnEmpty.Fails:
		return nil, sqlerr.New(missingJSONValue, "Missing value for JSON_TABLE column '%s'", column.Name)
	case len(found) == 0:
		return t.fallback(column, field.OnEmpty)
	case len(found) == 1:
		value, err = t.converted(column, found[0])
	default:
		value, err = t.converted(column, found)
	}
	if err == nil || field.OnError.Fails {
		return value, err
	}
	return t.fallback(column, field.OnError)
}

func (t *jsonTable) fallback(column *plan.Column, to plan.JSONFallback) (function.Value, error) {
	member, err := function.Member(t.ctx, to.Value, types.JSON)
	if to.Value == nil || err != nil {
		return nil, err
	}
	return t.converted(column, member)
}

func (t *jsonTable) converted(column *plan.Column, member function.Value) (_ function.Value, err error) {
	if types.IsJSON(column.SQL) {
		return types.JSONDocument{Val: member}, nil
	}
	switch member.(type) {
	case nil, string:
	case []function.Value, map[string]function.Value:
		return nil, sqlerr.New(notJSONScalar, "Can't store an array or an object in the scalar column '%s' of JSON_TABLE", column.Name)
	default:
		if types.IsText(column.SQL) {
			member, err = function.Text(t.ctx, types.JSONDocument{Val: member}, types.JSON)
		}
	}
	if err != nil {
		return nil, err
	}
	if member, _, err = coltype.Strict(column.SQL).Convert(t.ctx, member); sqlerr.Is(err, sqlerr.IncorrectValue) {
		err = sqlerr.New(invalidJSONCast, "Invalid JSON value for CAST to %s from column %s", column.SQL, column.Name)
	}
	return member, err
}
