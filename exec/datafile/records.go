package datafile

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/progress"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func (l *Load) begin(ctx context.Context) (*recordIter, error) {
	file, err := l.open()
	if err != nil {
		return nil, err
	}
	var size int64 // a client does not tell that of its file
	if own, ok := file.(*os.File); ok {
		if info, err := own.Stat(); err == nil {
			size = info.Size()
		}
	}
	l.reader = NewReader(countingReader{file, progress.Begin(ctx, "loading", size)}, l.format, l.maxRecord)
	return &recordIter{Load: l, file: file, toSkip: l.skipLines}, nil
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(int64(n))
	return n, err
}

type recordIter struct {
	*Load
	file   io.Closer
	toSkip int64
	begun  bool
}

// next returns the fields of the next record.
func (i *recordIter) next(ctx *sql.Context) ([]Field, error) {
	for {
		switch fields, err := i.reader.Next(); {
		case err != nil:
			return nil, err
		case i.toSkip > 0:
			i.toSkip--
		case len(fields) > 1 || len(fields[0].Text) > 0 || len(i.targets) == 1: // not a blank line
			if !i.begun {
				i.begun = true
				i.warnOfReturn(ctx, fields[len(fields)-1])
			}
			return fields, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// warnOfReturn warns if the first record ends in half a line end, which a column of text would keep unseen.
func (i *recordIter) warnOfReturn(ctx *sql.Context, last Field) {
	if i.format.LineEnd == "\n" && bytes.HasSuffix(last.Text, []byte("\r")) {
		ctx.Warn(int(sqlerr.IncorrectValue), "Line %d: The last field ends in a carriage return. %s", i.reader.Line(), windowsAdvice)
	}
}

// convert appends the value of each target.
func (l *Load) convert(ctx *sql.Context, values []coltype.Value, fields []Field) ([]coltype.Value, error) {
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
			return values, err
		}
	}
	for n, t := range l.targets {
		field := Field{Null: true}
		if n < len(fields) {
			field = fields[n]
		}
		value, err := l.valueOf(ctx, t.column, field)
		if values = append(values, value); err != nil {
			return values, err
		}
	}
	return values, nil
}

// valueOf reads a field for a column, or with nil for a variable.
func (l *Load) valueOf(ctx *sql.Context, column *fieldValue, field Field) (_ coltype.Value, err error) {
	if field.Null {
		return nil, nil
	}
	if l.charset != sql.CharacterSet_utf8mb4 && l.charset != sql.CharacterSet_binary {
		var ok bool
		if field.Text, ok = l.charset.Encoder().Decode(field.Text); !ok {
			return nil, sqlerr.New(sqlerr.IncorrectValue, "A field is not in character set %s", l.charset)
		}
	}
	if column == nil {
		return string(field.Text), nil
	}
	if _, isTime := column.value.(time.Time); isTime && bytes.Equal(field.Text, column.lastTime) {
		return column.value, nil
	}
	if column.value, err = column.parse(ctx, field.Text); err == nil {
		if _, isTime := column.value.(time.Time); isTime {
			column.lastTime = append(column.lastTime[:0], field.Text...)
		}
		return column.value, nil
	}
	if column.value = nil; l.lenient { // the INSERT meets the same error, and warns of it
		return string(field.Text), nil
	}
	return nil, column.explain(field.Text, err)
}

// tolerate makes err a warning, under IGNORE.
func (l *Load) tolerate(ctx *sql.Context, err *sqlerr.Error) error {
	if !l.lenient {
		return err
	}
	ctx.Warn(int(err.Code), "Line %d: %v", l.reader.Line(), err)
	return nil
}
