package rewrite

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// BeforeBinding mends, in place, a statement whose names are yet to be resolved,
// so that our functions take the place of the engine's operators. It returns
// the arguments to bind. Mending a statement again changes nothing.
func BeforeBinding(stmt ast.Statement, args []sql.Expression) ([]sql.Expression, error) {
	if stmt == nil {
		return args, nil
	}
	w := &bindingWalk{args: slices.Clone(args)}
	w.visitor = w.visit
	w.visit(stmt)
	if len(w.common) > 0 {
		nameCommonTables(stmt, w.common)
	}
	return w.args, w.err
}

// bindingWalk lowers expressions, and guards the constants that binding would harm.
type bindingWalk struct {
	visitor   parse.Visitor
	args      []sql.Expression
	err       error
	common    []*ast.CommonTableExpr
	selects   bool              // it has come to a SELECT
	spellings map[string]string // the first of each string since then, by its lower case
}

func (w *bindingWalk) visit(node ast.SQLNode) ast.SQLNode {
	w.err = cmp.Or(w.err, refuseIgnored(node))
	switch n := node.(type) {
	case *ast.Select:
		w.selects, w.err = true, cmp.Or(w.err, checkWindowPlaces(n), expandRollup(n))
		preferAliases(n)
		w.err = cmp.Or(w.err, separateWindows(n))
	case *ast.Delete:
		w.err = cmp.Or(w.err, RefusePartitions(n), nameTargets(n))
	case *ast.Insert, *ast.AlterTable:
		w.err = cmp.Or(w.err, RefusePartitions(n))
	case *ast.DDL:
		nameParents(n)
		nameView(n)
		w.err = cmp.Or(w.err, mendTrigger(n))
	case *ast.SetOp:
		keepInnerLimit(n)
		nameConstants(n)
	case *ast.AliasedTableExpr:
		w.err = cmp.Or(w.err, RefusePartitions(n), nameChanges(n))
	case *ast.Limit:
		w.err = cmp.Or(w.err, w.checkCount(n.Offset), w.checkCount(n.Rowcount))
	case *ast.With:
		keepAnchorTypes(n)
		w.common = append(w.common, n.Ctes...)
	case *ast.ColumnDefinition:
		w.err = cmp.Or(w.err, mendColumn(n))
	case *ast.SQLVal:
		return w.keepCase(n)
	case *ast.ComparisonExpr:
		if isQuantified(n) {
			plain, err := expandQuantifier(n)
			w.err = cmp.Or(w.err, err)
			parse.EachChild(plain, w.visitor)
			return plain
		}
		n.Left, n.Right = w.keepDigits(n.Left), w.keepDigits(n.Right)
	case *ast.UnaryExpr:
		if strings.HasPrefix(strings.TrimSpace(n.Operator), "_") {
			return nil // a character set's name must have a bare literal after it
		}
	case *ast.FuncExpr:
		if inner, done := mended(n); done {
			parse.EachChild(inner, w.visitor)
			return nil
		}
	}
	parse.EachChild(node, w.visitor)
	return lower(node)
}

// argument returns where the value of a placeholder is, or nil.
func (w *bindingWalk) argument(constant *ast.SQLVal) *sql.Expression {
	if constant.Type != ast.ValArg {
		return nil
	}
	if number, _ := strconv.Atoi(strings.TrimPrefix(string(constant.Val), ":v")); number >= 1 && number <= len(w.args) {
		return &w.args[number-1]
	}
	return nil
}

// checkCount gives a placeholder in LIMIT a whole number. The engine panics on NULL, and takes nonsense for 0.
func (w *bindingWalk) checkCount(count ast.Expr) error {
	constant, ok := count.(*ast.SQLVal)
	if !ok || w.argument(constant) == nil {
		return nil
	}
	arg := w.argument(constant)
	literal, ok := (*arg).(*expression.Literal)
	if !ok {
		return nil
	}
	text := "0"
	if raw, ok := literal.Value().([]byte); ok {
		text = string(raw)
	} else if literal.Value() != nil {
		text = fmt.Sprint(literal.Value())
	}
	switch n, err := strconv.ParseFloat(text, 64); { // some drivers send every number as a double, or as text
	case err != nil || n != math.Trunc(n):
		return sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to EXECUTE: LIMIT takes whole numbers")
	case n < 0:
		return sqlerr.New(sqlerr.ValueOutOfRange, "unsigned integer value is out of range in 'EXECUTE'")
	case n == 0:
		*arg = expression.NewLiteral(int64(0), types.Int64)
	}
	return nil
}

// keepDigits stops the engine from rounding a number to the type of the column that it is compared with.
func (w *bindingWalk) keepDigits(side ast.Expr) ast.Expr {
	switch e := side.(type) {
	case *ast.ParenExpr:
		e.Expr = w.keepDigits(e.Expr)
	case *ast.SQLVal:
		if e.Type == ast.FloatVal {
			return callOf(function.MendFunction, e)
		}
		if arg := w.argument(e); arg != nil {
			*arg = function.Widened(*arg)
		}
	}
	return side
}

// keepCase marks a string that differs from an earlier one only in case. The
// engine would take SUM(x = 'a') and SUM(x = 'A') for one aggregate.
func (w *bindingWalk) keepCase(constant *ast.SQLVal) ast.SQLNode {
	if !w.selects {
		return nil
	}
	if constant.Type == ast.StrVal && w.isVariant(string(constant.Val)) {
		return callOf(function.MendFunction, constant)
	}
	if arg := w.argument(constant); arg != nil {
		if literal, ok := (*arg).(*expression.Literal); ok {
			if text, ok := literal.Val.(string); ok && w.isVariant(text) {
				*arg = function.CasedText{Literal: literal}
			}
		}
	}
	return nil
}

func (w *bindingWalk) isVariant(text string) bool {
	if w.spellings == nil {
		w.spellings = map[string]string{}
	}
	key := strings.ToLower(text)
	first, seen := w.spellings[key]
	if !seen {
		w.spellings[key] = text
	}
	return seen && first != text
}

// RefusePartitions stops a clause that names partitions. The engine would take it to mean the whole table.
func RefusePartitions(node ast.SQLNode) error {
	var named int
	switch n := node.(type) {
	case *ast.AliasedTableExpr:
		named = len(n.Partitions)
	case *ast.Insert:
		named = len(n.Partitions)
	case *ast.Delete:
		named = len(n.Partitions)
	case *ast.Load:
		named = len(n.Partition)
	case *ast.AlterTable:
		named = len(n.PartitionSpecs)
	}
	if named == 0 {
		return nil
	}
	return sqlerr.New(sqlerr.NotSupported, "Partitions are not supported: a table is stored whole, so choose its rows with WHERE")
}
