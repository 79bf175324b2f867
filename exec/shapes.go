package exec

import (
	"io"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/run"
	syntax "github.com/cqsql/cqsql/sql"
)

type shapeKey struct {
	text    string
	options parse.Options
}

// shaped is what is known of a shape. It is parsed when it is seen again.
type shaped struct {
	stmt      *parse.Statement // nil if it does not parse
	wasParsed bool
}

// runShaped runs a request's text as the statement that it shares with others of its shape, if it has one.
func (q *query) runShaped(text string) (ran bool, err error) {
	const bytesPerByte, short = 64, 4096 // that its constants and their values can take
	if len(text) > short {
		if q.budget.Reserve(bytesPerByte*int64(len(text))) != nil {
			return false, nil
		}
		defer q.budget.Release(bytesPerByte * int64(len(text)))
	}
	shape, ok := parse.Split(text, q.session.Mode())
	if !ok {
		return false, nil
	}
	stmt := q.statementOf(shape, q.session.parseOptions())
	if stmt == nil {
		return false, nil
	}
	q.setText(strings.TrimRight(strings.TrimSpace(text), "; \t\r\n"))
	args := make([]sql.Expression, len(shape.Constants)/max(shape.Rows, 1))
	for i := range args {
		if args[i] = anyText; shape.Rows == 0 {
			args[i] = literalOf(shape.Constants[i])
		}
	}
	if shape.Rows > 0 {
		q.rows = &shape
	}
	return true, q.run(stmt, args)
}

// statementOf returns nil unless a shape is that of a query or a change of rows which is worth keeping.
func (q *query) statementOf(shape parse.Shape, options parse.Options) *parse.Statement {
	if len(shape.Text) > parse.LongestShape {
		return nil
	}
	s, key := q.session, shapeKey{shape.Text, options}
	known := s.cache.shapes[key]
	if known == nil {
		known = &shaped{}
		if keep(&s.cache.shapes, shapeKey{strings.Clone(key.text), key.options}, known); shape.Rows < 2 {
			return nil
		}
	}
	if !known.wasParsed {
		if stmt, err := parse.Only(q, shape.Text, key.options); err == nil && bind.Handles(stmt.AST) { // the text itself will show what is wrong
			known.stmt, stmt.Recurs = stmt, true
		}
		known.wasParsed = q.Err() == nil
	}
	return known.stmt
}

var anyText = expression.NewLiteral(nil, types.LongText)

func literalOf(c parse.Constant) *expression.Literal {
	switch c.Kind {
	case syntax.String:
		return expression.NewLiteral(c.Text, types.LongText)
	case syntax.Number:
		number, _ := bind.Number(c.Text) // it is short, and has no exponent
		return number
	}
	return expression.NewLiteral(nil, types.Null)
}

// feedOf gives the rows of an INSERT.
func feedOf(shape *parse.Shape) *run.Feed {
	rest, row := shape.Constants, make([]coltype.Value, len(shape.Constants)/shape.Rows)
	return &run.Feed{Rows: shape.Rows, Next: func() ([]coltype.Value, []byte, error) {
		if len(rest) == 0 {
			return nil, nil, io.EOF
		}
		for i, c := range rest[:len(row)] {
			row[i] = valueOf(c)
		}
		rest = rest[len(row):]
		return row, nil, nil
	}}
}

// valueOf is that of literalOf, without the work of finding a type.
func valueOf(c parse.Constant) coltype.Value {
	if c.Kind == syntax.String {
		return c.Text
	}
	if strings.Contains(c.Text, ".") {
		if d, ok := coltype.ShortDecimal(c.Text); ok {
			return d
		}
	} else if n, err := strconv.ParseInt(c.Text, 10, 64); err == nil {
		return n
	}
	return literalOf(c).Val
}
