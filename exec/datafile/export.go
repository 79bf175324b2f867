package datafile

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// Export is a plan node that writes its child's rows to a new file.
type Export struct {
	plan.UnaryNode
	name   string
	format Format
	dump   bool // INTO DUMPFILE: one row, as it is
	create func(name string) (*os.File, error)
}

var _ sql.ExecBuilderNode = (*Export)(nil)

// NewExport returns the node that does what into asks, in the file that create makes.
func NewExport(into *plan.Into, create func(name string) (*os.File, error)) *Export {
	e := &Export{UnaryNode: into.UnaryNode, name: cmp.Or(into.Outfile, into.Dumpfile), dump: into.Outfile == "", create: create}
	if !e.dump {
		e.format = Format{
			FieldEnd: into.FieldsTerminatedBy, LineEnd: into.LinesTerminatedBy, LineStart: into.LinesStartingBy,
			Quote: into.FieldsEnclosedBy, Escape: into.FieldsEscapedBy, QuoteOnlyText: into.FieldsEnclosedByOpt,
		}
	}
	return e
}

// Schema is that of a count of rows.
func (e *Export) Schema(*sql.Context) sql.Schema { return types.OkResultSchema }

// IsReadOnly is false: it writes a file.
func (e *Export) IsReadOnly() bool { return false }

func (e *Export) String() string { return "Export\n" + e.Child.String() }

// WithChildren returns the node over another child.
func (e *Export) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	copied := *e
	copied.Child = children[0]
	return &copied, nil
}

// BuildRowIter writes the file. If that fails, none is left.
func (e *Export) BuildRowIter(ctx *sql.Context, b sql.NodeExecBuilder, row sql.Row) (sql.RowIter, error) {
	file, err := e.create(e.name)
	if err != nil {
		return nil, err
	}
	count, err := e.write(ctx, b, row, bufio.NewWriter(file))
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(file.Name()) // the first error is the one to report
		return nil, err
	}
	return sql.RowsToRowIter(sql.Row{types.NewOkResult(count)}), nil
}

func (e *Export) write(ctx *sql.Context, b sql.NodeExecBuilder, outer sql.Row, out *bufio.Writer) (count int, err error) {
	rows, err := b.Build(ctx, e.Child, outer)
	if err != nil {
		return 0, err
	}
	defer func() { err = cmp.Or(err, rows.Close(ctx)) }()
	columns := e.Child.Schema(ctx)
	for ; ; count++ {
		row, err := rows.Next(ctx)
		switch {
		case errors.Is(err, io.EOF):
			return count, out.Flush()
		case err != nil:
			return 0, err
		case e.dump && count > 0:
			return 0, sql.ErrMoreThanOneRow.New()
		}
		line, err := e.format.appendRecord(ctx, out.AvailableBuffer(), columns, row)
		if err != nil {
			return 0, err
		}
		if _, err := out.Write(line); err != nil {
			return 0, err
		}
	}
}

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
