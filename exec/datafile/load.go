package datafile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// Load is a LOAD DATA statement, turned into an INSERT of one row that is
// evaluated for each record. Defaults, checks, triggers and foreign keys then
// work as they do for any INSERT.
type Load struct {
	Insert *ast.Insert
	Fields []sql.Expression // a NULL of the type of each argument of Insert
	// Storing is the line of the record being stored, as the reader may be ahead of that.
	Storing int64

	format       Format
	charset      sql.CharacterSetID
	skipLines    int64
	lenient      bool   // IGNORE: a bad value is a warning
	sets         bool   // it has a SET
	layoutNumber uint32 // the table's
	maxRecord    int
	open         func() (io.ReadCloser, error)

	targets []target
	reader  *Reader
}

// target is where one field of each record goes.
type target struct {
	variable string      // a user variable, or else
	column   *fieldValue // a column
}

// NewLoad prepares a statement that loads table from the file that open gives.
func NewLoad(ctx *sql.Context, stmt *ast.Load, table *catalog.Table, maxRecord int, open func() (io.ReadCloser, error)) (*Load, error) {
	l := &Load{maxRecord: maxRecord, open: open, lenient: stmt.IgnoreOrReplace == ast.IgnoreStr, charset: sql.CharacterSet_utf8mb4}
	l.sets, l.layoutNumber = len(stmt.SetExprs) > 0, table.Definition().Layout
	var err error
	if l.format, err = formatOf(stmt.Fields, stmt.Lines); err != nil {
		return nil, err
	}
	if stmt.Charset != "" {
		if l.charset, err = sql.ParseCharacterSet(stmt.Charset); err != nil || l.charset.Encoder() == nil {
			return nil, sqlerr.New(sqlerr.NotSupported, "Files in character set '%s' are not supported", stmt.Charset)
		}
	}
	if stmt.IgnoreNum != nil {
		if l.skipLines, err = strconv.ParseInt(string(stmt.IgnoreNum.Val), 10, 64); err != nil {
			return nil, sqlerr.New(sqlerr.WrongArguments, "Incorrect number of lines to ignore: %s", stmt.IgnoreNum.Val)
		}
	}
	if err := l.findTargets(stmt.Columns, table); err != nil {
		return nil, err
	}
	return l, l.writeInsert(ctx, stmt, table)
}

func (l *Load) findTargets(written ast.Columns, table *catalog.Table) error {
	def := table.Definition()
	var names []string
	for _, column := range written {
		names = append(names, column.String())
	}
	for _, column := range def.Columns {
		if len(written) == 0 && !column.Invisible && !column.ForIndex && column.Generated == nil {
			names = append(names, column.Name)
		}
	}
	for _, name := range names {
		at := def.ColumnNamed(name)
		variable, isVariable := strings.CutPrefix(name, "@")
		switch {
		case at >= 0:
			field := newFieldValue(def.Columns[at].Name, table.Rows().Types[at])
			l.targets, l.Fields = append(l.targets, target{column: field}), append(l.Fields, expression.NewLiteral(nil, field.stored.SQL))
		case isVariable:
			l.targets = append(l.targets, target{variable: strings.Trim(variable, "`")})
		default:
			return sql.ErrUnknownColumn.New(name, "field list")
		}
	}
	return nil
}

func (l *Load) writeInsert(ctx context.Context, stmt *ast.Load, table *catalog.Table) error {
	def := table.Definition()
	verb := map[string]string{"": "INSERT", ast.IgnoreStr: "INSERT IGNORE", ast.ReplaceStr: "REPLACE"}[stmt.IgnoreOrReplace]
	parsed, err := ast.ParseWithOptions(ctx, fmt.Sprintf("%s INTO %s VALUES ()", verb, syntax.Name{Schema: def.Database, Name: def.Name}), ast.ParserOptions{})
	insert, ok := parsed.(*ast.Insert)
	if !ok {
		return fmt.Errorf("write the INSERT of a LOAD DATA: %w", err)
	}
	var row ast.ValTuple
	for _, t := range l.targets {
		if t.column != nil {
			insert.Columns, row = append(insert.Columns, ast.NewColIdent(t.column.column)), append(row, ast.NewValArg([]byte(":v"+strconv.Itoa(len(row)+1))))
		}
	}
	for _, assignment := range stmt.SetExprs {
		value := withFields(assignment.Expr, insert.Columns, row)
		at := slices.IndexFunc(insert.Columns, assignment.Name.Name.Equal)
		if at < 0 {
			at, insert.Columns, row = len(row), append(insert.Columns, assignment.Name.Name), append(row, nil)
		}
		row[at] = value
		_, isDefault := value.(*ast.Default)
		if column := def.ColumnNamed(assignment.Name.Name.String()); column >= 0 && !isDefault && !l.lenient {
			row[at] = ast.InjectedExpr{Expression: assigned{column: newFieldValue(def.Columns[column].Name, table.Rows().Types[column])}, Children: ast.Exprs{value}}
		}
	}
	insert.Rows, l.Insert = &ast.AliasedValues{Values: ast.Values{row}}, insert
	return nil
}

// withFields replaces the columns in a SET expression with the values that they have been given.
func withFields(e ast.Expr, columns ast.Columns, values ast.ValTuple) ast.Expr {
	var named []*ast.ColName
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) { // the visitor returns no error
		if column, ok := node.(*ast.ColName); ok && column != nil {
			named = append(named, column)
		}
		_, isSubquery := node.(*ast.Subquery)
		return !isSubquery, nil
	}, e)
	for _, column := range named {
		if at := slices.IndexFunc(columns, column.Name.Equal); at >= 0 {
			e = ast.ReplaceExpr(e, column, &ast.ParenExpr{Expr: values[at]})
		}
	}
	return e
}

// Finish adds the line to the error of a load that has begun.
func (l *Load) Finish(err error) error {
	if err == nil || l.reader == nil || errors.Is(err, context.Canceled) {
		return err
	}
	err = sql.UnwrapError(err)
	numbered, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		numbered = engineerr.Number(err)
	}
	if numbered.Code == sqlerr.Unknown {
		return err // perhaps one that a higher layer knows
	}
	return sqlerr.New(numbered.Code, "Line %d: %s", cmp.Or(l.Storing, l.reader.Line()), numbered.Message)
}
