package datafile

import (
	"bufio"
	"cmp"
	"os"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

func (f Format) appendRecord(ctx *sql.Context, line []byte, columns sql.Schema, row sql.Row) ([]byte, error) {
	line = append(line, f.LineStart...)
	for i, v := range row {
		if i > 0 {
			line = append(line, f.FieldEnd...)
		}
		if v == nil {
			line = f.appendNull(line)
			continue
		}
		t := columns[i].Type
		text, err := t.SQL(ctx, nil, v)
		if err != nil {
			return nil, err
		}
		line = f.appendField(line, text.Raw(), !f.QuoteOnlyText || !sql.IsNumberType(t) && !types.IsDecimal(t))
	}
	return append(line, f.LineEnd...), nil
}

func (f Format) appendNull(line []byte) []byte {
	if f.Escape == "" || f.Escape == f.Quote {
		return append(line, "NULL"...)
	}
	return append(line, f.Escape[0], 'N')
}

func (f Format) appendField(line, text []byte, quoted bool) []byte {
	quote := ""
	if quoted {
		quote = f.Quote
	}
	special := f.Escape + quote
	if f.Escape != f.Quote {
		special += f.LineEnd[:min(len(f.LineEnd), 1)]
	}
	if quote == "" {
		special += f.FieldEnd[:min(len(f.FieldEnd), 1)]
	}
	line = append(line, quote...)
	for _, c := range text {
		switch {
		case f.Escape == "":
			line = append(line, c)
		case c == 0 && f.Escape != f.Quote:
			line = append(line, f.Escape[0], '0')
		case strings.IndexByte(special, c) >= 0:
			line = append(line, f.Escape[0], c)
		default:
			line = append(line, c)
		}
	}
	return append(line, quote...)
}

// Export writes the rows that read gives to the file that create makes, as into asks. If that fails, no file is left.
func Export(ctx *sql.Context, into *ast.Into, columns sql.Schema, create func(name string) (*os.File, error), read func(visit func(sql.Row) error) error) (count int, err error) {
	var format Format
	if into.Charset != "" && !strings.EqualFold(into.Charset, "utf8mb4") {
		return 0, sqlerr.New(sqlerr.NotSupported, "INTO OUTFILE supports no character set but utf8mb4")
	}
	if into.Outfile != "" {
		if format, err = formatOf(into.Fields, into.Lines); err != nil {
			return 0, err
		}
	}
	file, err := create(cmp.Or(into.Outfile, into.Dumpfile))
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriter(file)
	err = read(func(row sql.Row) error {
		if count++; count > 1 && into.Outfile == "" {
			return sql.ErrMoreThanOneRow.New()
		}
		line, err := format.appendRecord(ctx, out.AvailableBuffer(), columns, row)
		if err == nil {
			_, err = out.Write(line)
		}
		return err
	})
	if err = cmp.Or(err, out.Flush(), file.Close()); err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
	}
	return count, err
}
