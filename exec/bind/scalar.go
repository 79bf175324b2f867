package bind

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	builtin "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// scalar binds an expression that has one value.
func (b *binder) scalar(s *scope, e ast.Expr) sql.Expression {
	bound := b.argument(s, e)
	if _, isInterval := bound.(*expression.Interval); isInterval {
		return b.fail(sqlerr.Syntax, "An INTERVAL can only be added to a time, or taken from one")
	}
	return bound
}

// argument is scalar, but may be an INTERVAL.
func (b *binder) argument(s *scope, e ast.Expr) sql.Expression {
	bound := b.operand(s, e)
	if _, isRow := bound.(expression.Tuple); isRow {
		return b.wrongWidth(1)
	}
	return bound
}

func (b *binder) wrongWidth(columns int) sql.Expression {
	return b.fail(sqlerr.OperandColumns, "Operand should contain %d column(s)", columns)
}

func (b *binder) scalars(s *scope, all ...ast.Expr) []sql.Expression {
	bound := make([]sql.Expression, 0, len(all))
	for _, e := range all {
		if e != nil {
			bound = append(bound, b.scalar(s, e))
		}
	}
	return bound
}

// operand binds a value, an INTERVAL, or a row of values as a Tuple.
func (b *binder) operand(s *scope, e ast.Expr) sql.Expression {
	if b.err != nil {
		return null
	}
	switch e := e.(type) {
	case *ast.SQLVal:
		return b.literal(s, e)
	case *ast.NullVal:
		return null
	case ast.BoolVal:
		return expression.NewLiteral(bool(e), types.Boolean)
	case *ast.ColName:
		return b.column(s, e)
	case *ast.ParenExpr:
		return b.operand(s, e.Expr)
	case ast.ValTuple:
		if len(e) == 1 {
			return b.operand(s, e[0])
		}
		return b.row(s, e)
	case ast.InjectedExpr:
		return b.injected(s, e)
	case *ast.Subquery:
		return b.scalarSubquery(s, e)
	case *ast.FuncExpr:
		return b.call(s, e)
	case *ast.GroupConcatExpr:
		return b.groupConcat(s, e)
	case *ast.BinaryExpr:
		return b.binary(s, e)
	case *ast.UnaryExpr:
		return b.unary(s, e)
	case *ast.IntervalExpr:
		return expression.NewInterval(b.scalar(s, e.Expr), e.Unit)
	case *ast.Default:
		return b.defaultOf(s, e)
	case *ast.ValuesFuncExpr:
		return b.insertedValue(s, e.Name)
	}
	if condition := b.condition(s, e); condition != nil {
		return condition
	}
	return b.form(s, e)
}

func (b *binder) row(s *scope, values []ast.Expr) expression.Tuple {
	row := make(expression.Tuple, len(values))
	for i, value := range values {
		row[i] = b.operand(s, value)
	}
	return row
}

// injected binds a node that the server has put in the tree.
func (b *binder) injected(s *scope, e ast.InjectedExpr) sql.Expression {
	children := make([]any, len(e.Children))
	for i, child := range e.Children {
		children[i] = b.operand(s, child)
	}
	if len(children) == 1 {
		if row, isRow := children[0].(expression.Tuple); isRow {
			return row
		}
	}
	made, err := e.Expression.WithResolvedChildren(b.ctx, children)
	bound, _ := made.(sql.Expression)
	return b.must(bound, err)
}

func (b *binder) binary(s *scope, e *ast.BinaryExpr) sql.Expression {
	left, right := b.argument(s, e.Left), b.argument(s, e.Right)
	switch e.Operator {
	case ast.JSONExtractOp:
		return b.apply("JSON_EXTRACT", left, right)
	case ast.JSONUnquoteExtractOp:
		return b.apply("JSON_UNQUOTE", b.apply("JSON_EXTRACT", left, right))
	}
	return b.must(function.Operation(b.ctx, e.Operator, left, right))
}

func (b *binder) unary(s *scope, e *ast.UnaryExpr) sql.Expression {
	operator := strings.TrimSpace(strings.ToLower(e.Operator))
	if charset, ok := strings.CutPrefix(operator, "_"); ok {
		return b.introduced(s, charset, e.Expr)
	}
	if number, ok := e.Expr.(*ast.SQLVal); ok && operator == ast.UMinusStr && number.Type == ast.FloatVal && number.Val[0] != '-' {
		return b.literal(s, ast.NewFloatVal(append([]byte("-"), number.Val...)))
	}
	switch x := b.scalar(s, e.Expr); operator {
	case ast.UMinusStr:
		return b.must(function.Negation(b.ctx, x))
	case ast.TildaStr:
		return b.must(function.Operation(b.ctx, "^", x, expression.NewLiteral(^uint64(0), types.Uint64)))
	case ast.BangStr:
		return function.Not(x)
	case ast.UPlusStr:
		return x
	default:
		return b.must(function.Cast(b.ctx, x, "BINARY"))
	}
}

// form binds the calls that have a syntax of their own.
func (b *binder) form(s *scope, e ast.Expr) sql.Expression {
	switch e := e.(type) {
	case *ast.CaseExpr:
		args := b.scalars(s, e.Expr)
		for _, when := range e.Whens {
			args = append(args, b.scalars(s, when.Cond, when.Val)...)
		}
		return b.must(function.Case(b.ctx, append(args, append(b.scalars(s, e.Else), null)[0])...))
	case *ast.ConvertExpr:
		return b.cast(b.scalar(s, e.Expr), e.Type)
	case *ast.ConvertUsingExpr:
		return b.inCharset(b.scalar(s, e.Expr), e.Type)
	case *ast.CollateExpr:
		return b.collated(b.scalar(s, e.Expr), e.Collation)
	case *ast.SubstrExpr:
		var text ast.Expr = e.StrVal
		if e.Name != nil {
			text = e.Name
		}
		return b.apply("SUBSTRING", b.scalars(s, text, e.From, e.To)...)
	case *ast.TrimExpr:
		return b.must(function.Trim(b.ctx, e.Dir, b.scalar(s, e.Str), b.scalar(s, e.Pattern)))
	case *ast.ExtractFuncExpr:
		return b.must(function.Extract(b.ctx, e.Unit, b.scalar(s, e.Expr)))
	case *ast.TimestampFuncExpr:
		first, second := b.scalar(s, e.Expr1), b.scalar(s, e.Expr2)
		if strings.EqualFold(e.Name, "timestampadd") {
			return b.apply("DATE_ADD", second, expression.NewInterval(first, e.Unit))
		}
		return b.must(function.Difference(b.ctx, e.Unit, first, second))
	case *ast.CharExpr:
		made := b.must(builtin.NewChar(b.ctx, b.arguments(s, e.Exprs)...))
		if char, ok := made.(*builtin.Char); ok {
			var err error
			char.Collation, err = sql.ParseCollation(e.Type, "", true)
			b.ok(err)
		}
		return made
	case *ast.MatchExpr:
		return b.fail(sqlerr.NotSupported, "Full-text, spatial and vector indexes are not supported")
	}
	return b.fail(sqlerr.NotSupported, "%.100s is not supported", ast.String(e))
}

func (b *binder) cast(e sql.Expression, to *ast.ConvertType) sql.Expression {
	if strings.EqualFold(to.Type, "json") {
		return b.must(function.AsDocument(b.ctx, e))
	}
	number := func(n *ast.SQLVal) sql.Expression {
		if n == nil {
			return null
		}
		return b.literal(nil, n)
	}
	cast := b.apply(function.CastFunction, e, expression.NewLiteral(to.Type, types.LongText), number(to.Length), number(to.Scale))
	if to.Charset != "" {
		return b.inCharset(cast, to.Charset)
	}
	return cast
}

func (b *binder) inCharset(e sql.Expression, name string) sql.Expression {
	charset, err := sql.ParseCharacterSet(name)
	if err != nil || charset.Encoder() == nil {
		return b.fail(sqlerr.UnknownCharset, "Unknown character set: '%s'", name)
	}
	return b.must(function.InCharset(b.ctx, e, charset))
}

func (b *binder) collated(e sql.Expression, name string) sql.Expression {
	collation, err := sql.ParseCollation("", name, false)
	if !b.ok(err) {
		return null
	}
	return b.must(function.Collate(b.ctx, e, collation))
}

func (b *binder) arguments(s *scope, list ast.SelectExprs) []sql.Expression {
	args := make([]sql.Expression, len(list))
	for i, arg := range list {
		if item, ok := arg.(*ast.AliasedExpr); ok {
			args[i] = b.argument(s, item.Expr)
		} else {
			args[i] = b.fail(sqlerr.Syntax, "You have an error in your SQL: only COUNT takes a *")
		}
	}
	return args
}

func expressionsOf(list ast.SelectExprs) (all []ast.Expr) {
	for _, arg := range list {
		if item, ok := arg.(*ast.AliasedExpr); ok {
			all = append(all, item.Expr)
		}
	}
	return all
}

func (b *binder) call(s *scope, e *ast.FuncExpr) sql.Expression {
	name := strings.ToUpper(e.Name.String())
	switch {
	case !b.ok(b.ctx.Err()):
		return null
	case e.Over != nil:
		return b.windowCall(s, e)
	case aggregate.Exists(name):
		return b.aggregateCall(s, e)
	case isStepping(name):
		return b.stepCall(s, name, e)
	case name == parse.BucketMarker:
		return b.bucket(s, e)
	case windowArguments[name] != [2]int{}, e.Distinct:
		return b.fail(sqlerr.Syntax, "You have an error in your SQL: %s cannot be called so", name)
	case name == "GROUPING":
		return b.groupingCall(s, e)
	case name == parse.RowMarker && len(e.Exprs) > 1:
		return b.row(s, expressionsOf(e.Exprs))
	}
	args := b.arguments(s, e.Exprs)
	switch {
	case name == "ANY_VALUE" && len(args) == 1:
		return &anyValue{args[0]}
	case name == "NAME_CONST" && len(args) == 2:
		if !isWrittenOut(args[0]) || !isWrittenOut(args[1]) {
			return b.fail(sqlerr.WrongArguments, "Incorrect arguments to NAME_CONST")
		}
		return args[1]
	case name == "JSON_VALUE" && len(args) == 3:
		return b.typedJSONValue(args)
	case name == "RAND" && len(args) == 1: // the call keeps its place in the sequence
		b.Fleeting = true
	case name == function.AssignFunction:
		*b.assigns = true
	}
	return b.apply(name, args...)
}

// typedJSONValue takes the name of a type where MySQL has RETURNING.
func (b *binder) typedJSONValue(args []sql.Expression) sql.Expression {
	var name string
	if literal, ok := function.LiteralOf(args[2]); ok {
		name, _ = literal.Val.(string)
	}
	if strings.EqualFold(name, "json") {
		return b.apply("JSON_EXTRACT", args[:2]...)
	}
	return b.cast(b.apply("JSON_VALUE", args[:2]...), &ast.ConvertType{Type: strings.Replace(strings.ToLower(name), "decimal", "double", 1)})
}

// harmless are the volatile functions whose calls may come in any order.
var harmless = []string{"rand", "random_bytes", "uuid", "uuid_short", "sysdate", "commit_watermark"}

func (b *binder) apply(name string, args ...sql.Expression) sql.Expression {
	f, ok := b.host.Function(strings.ToLower(name))
	if !ok {
		return b.fail(sqlerr.DoesNotExist, "FUNCTION %s does not exist", strings.TrimPrefix(b.within.database+"."+strings.ToLower(name), "."))
	}
	if b.err != nil {
		return null
	}
	made := b.must(f.NewInstance(b.ctx, args))
	if call, ok := made.(sql.FunctionExpression); ok && function.Varies(call) && !slices.Contains(harmless, call.FunctionName()) {
		b.Stepwise = true
	}
	if _, isAggregate := made.(sql.WindowAdaptableExpression); isAggregate {
		return b.fail(sqlerr.NotSupported, "%s is not supported", name)
	}
	return made
}

// anyValue exempts its argument from ONLY_FULL_GROUP_BY.
type anyValue struct{ sql.Expression }

func (a *anyValue) Children() []sql.Expression { return []sql.Expression{a.Expression} }

func (a *anyValue) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &anyValue{children[0]}, nil
}

func (a *anyValue) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return sql.GetCoercibility(ctx, a.Expression)
}

// isWrittenOut reports whether e is a literal, perhaps with a sign, a type or a collation.
func isWrittenOut(e sql.Expression) bool {
	return function.IsConstant(e) || len(e.Children()) == 1 && function.IsConstant(e.Children()[0])
}
