package mysql

import (
	"context"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/server/wire"
)

type prepared struct {
	statement *exec.Prepared
	sink      *sink
}

func (s *session) prepare(ctx context.Context, text string) (*exec.Prepared, error) {
	text, err := s.sink.input().decodeSQL(text, s.session.Mode())
	if err != nil {
		return nil, err
	}
	statement, err := s.session.Prepare(ctx, text)
	return statement, s.sink.output().encodeError(err)
}

func (s *session) Prepare(ctx context.Context, text string) (wire.Prepared, error) {
	statement, err := s.prepare(ctx, text)
	if err == nil {
		err = statement.Keep()
	}
	if err != nil {
		return nil, err
	}
	return prepared{statement, &s.sink}, nil
}

func (p prepared) Params() int { return p.statement.Params }
func (p prepared) Columns() []wire.Column {
	return p.sink.describe(p.statement.Columns, p.statement.Origins)
}
func (p prepared) Close() { p.statement.Close() }

func (p prepared) Execute(ctx context.Context, params []wire.Param, out *wire.Results) (err error) {
	args := make([]sql.Expression, len(params))
	for i, param := range params {
		if param.Kind == wire.Text {
			if param.Text, err = p.sink.input().decode(param.Text); err != nil {
				return err
			}
		}
		if args[i], err = literal(ctx, param); err != nil {
			return err
		}
	}
	p.sink.out = out
	err = p.statement.Execute(ctx, args, preparedSink{p.sink})
	return p.sink.output().encodeError(err)
}

// preparedSink can give back a procedure's parameters, which only the binary protocol has a way for.
type preparedSink struct{ *sink }

func (s preparedSink) Outputs(ctx *sql.Context, columns sql.Schema, row sql.Row) error {
	s.out.MarkOutputs()
	if err := s.Columns(ctx, columns); err != nil {
		return err
	}
	if err := s.Row(ctx, row); err != nil {
		return err
	}
	return s.End(0)
}

func literal(ctx context.Context, p wire.Param) (sql.Expression, error) {
	switch p.Kind {
	case wire.Null:
		return expression.NewLiteral(nil, types.Null), nil
	case wire.Int:
		return expression.NewLiteral(p.Int, types.Int64), nil
	case wire.Uint:
		return expression.NewLiteral(p.Uint, types.Uint64), nil
	case wire.Float:
		return expression.NewLiteral(p.Float, types.Float64), nil
	case wire.Decimal:
		return exec.DecimalLiteral(p.Text)
	case wire.Date:
		return converted(ctx, p.Text, types.Date)
	case wire.DateTime:
		return converted(ctx, p.Text, types.DatetimeMaxPrecision)
	case wire.Time:
		return converted(ctx, p.Text, types.Time)
	case wire.Text:
		if utf8.ValidString(p.Text) { // some drivers send bytes as text
			return expression.NewLiteral(p.Text, types.LongText), nil
		}
	}
	return expression.NewLiteral([]byte(p.Text), types.LongBlob), nil
}

func converted(ctx context.Context, text string, t sql.Type) (sql.Expression, error) {
	value, _, err := coltype.Strict(t).Convert(ctx, text)
	if err != nil {
		return nil, sqlerr.New(sqlerr.BadValue, "Incorrect %s value in a parameter: '%s'", t, text)
	}
	return expression.NewLiteral(value, t), nil
}
