package datafile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// records is a plan node that gives an empty row for each record of the file,
// having put its fields in their targets.
type records struct {
	plan.Nothing
	load *Load
}

func (r *records) String() string { return "LoadData" }

func (r *records) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return r, nil }

func (r *records) RowIter(*sql.Context, sql.Row) (sql.RowIter, error) { return r.load.begin() }

func (l *Load) begin() (sql.RowIter, error) {
	file, err := l.open()
	if err != nil {
		return nil, err
	}
	l.reader = NewReader(file, l.format, l.maxRecord)
	return &recordIter{Load: l, file: file, toSkip: l.skipLines}, nil
}

type recordIter struct {
	*Load
	file   io.Closer
	toSkip int64
	begun  bool
}

func (i *recordIter) Next(ctx *sql.Context) (sql.Row, error) {
	for ctx.Err() == nil {
		fields, err := i.reader.Next()
		switch {
		case err != nil:
			return nil, err
		case i.toSkip > 0:
			i.toSkip--
		case len(fields) > 1 || len(fields[0].Text) > 0 || len(i.targets) == 1: // not a blank line
			if !i.begun {
				i.begun = true
				i.warnOfReturn(ctx, fields[len(fields)-1])
			}
			return sql.Row{}, i.assign(ctx, fields)
		}
	}
	return nil, context.Cause(ctx)
}

// warnOfReturn warns if the first record ends in half a line end, which a column of text would keep unseen.
func (i *recordIter) warnOfReturn(ctx *sql.Context, last Field) {
	if i.format.LineEnd == "\n" && bytes.HasSuffix(last.Text, []byte("\r")) {
		ctx.Warn(int(sqlerr.IncorrectValue), "Line %d: The last field ends in a carriage return. %s", i.reader.Line(), windowsAdvice)
	}
}

func (i *recordIter) Close(*sql.Context) error { return i.file.Close() }

func (l *Load) assign(ctx *sql.Context, fields []Field) error {
	if len(fields) != len(l.targets) {
		code := sqlerr.TooFewFields
		if len(fields) > len(l.targets) {
			code = sqlerr.TooManyFields
		}
		advice := ""
		if len(fields) == 1 {
			advice = fmt.Sprintf(". It has no %q: name the file's separator in FIELDS TERMINATED BY", l.format.FieldEnd)
		}
		if err := l.tolerate(ctx, sqlerr.New(code, "The record has %d fields, where %d are expected%s", len(fields), len(l.targets), advice)); err != nil {
			return err
		}
	}
	for n, t := range l.targets {
		field := Field{Null: true}
		if n < len(fields) {
			field = fields[n]
		}
		if err := l.assignField(ctx, t, field); err != nil {
			return err
		}
	}
	return nil
}

func (l *Load) assignField(ctx *sql.Context, t target, field Field) error {
	if !field.Null && l.charset != sql.CharacterSet_utf8mb4 && l.charset != sql.CharacterSet_binary {
		var ok bool
		if field.Text, ok = l.charset.Encoder().Decode(field.Text); !ok {
			return sqlerr.New(sqlerr.IncorrectValue, "A field is not in character set %s", l.charset)
		}
	}
	switch {
	case t.column == nil && field.Null:
		return ctx.SetUserVariable(ctx, t.variable, nil, types.LongText)
	case t.column == nil:
		return ctx.SetUserVariable(ctx, t.variable, string(field.Text), types.LongText)
	case field.Null:
		t.column.value = nil
		return nil
	}
	if _, isTime := t.column.value.(time.Time); isTime && bytes.Equal(field.Text, t.column.lastTime) {
		return nil
	}
	var err error
	if t.column.value, err = t.column.parse(ctx, field.Text); err == nil {
		if _, isTime := t.column.value.(time.Time); isTime {
			t.column.lastTime = append(t.column.lastTime[:0], field.Text...)
		}
		return nil
	}
	if l.lenient { // the INSERT meets the same error, and warns of it
		t.column.value = string(field.Text)
		return nil
	}
	return t.column.explain(field.Text, err)
}

// tolerate makes err a warning, under IGNORE.
func (l *Load) tolerate(ctx *sql.Context, err *sqlerr.Error) error {
	if !l.lenient {
		return err
	}
	ctx.Warn(int(err.Code), "Line %d: %v", l.reader.Line(), err)
	return nil
}
