package procedure

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// compiler turns statements into steps. It keeps its first error, and no step is run after one.
type compiler struct {
	procedure   *Procedure
	source      string
	collation   sql.CollationID // of a variable that names none
	alterations []string        // the texts of the ALTER TABLEs that are yet to come
	scope       *scope
	labels      []*label
	row         *triggerRow // nil in a procedure
	rowAlias    string      // of the INSERT being compiled
	err         error
}

// scope is what a BEGIN ... END block declares.
type scope struct {
	outer    *scope
	names    map[name]declared
	handlers []*handler
}

type name struct {
	kind nameKind
	text string
}

type nameKind uint8

const (
	variableName nameKind = iota
	cursorName
	conditionName
)

type declared struct {
	at        int      // a variable's or a cursor's place in the frame
	query     template // a cursor's
	condition condition
}

func (c *compiler) fail(code sqlerr.Code, format string, args ...any) {
	if c.err == nil {
		c.err = sqlerr.New(code, format, args...)
	}
}

func (c *compiler) declare(kind nameKind, text string, d declared, ifTaken sqlerr.Code) {
	n := name{kind, strings.ToLower(text)}
	if _, taken := c.scope.names[n]; taken {
		c.fail(ifTaken, "Duplicate name: %s", text)
	}
	if c.scope.names == nil {
		c.scope.names = map[name]declared{}
	}
	c.scope.names[n] = d
}

func (c *compiler) lookUp(kind nameKind, text string) (declared, bool) {
	for s := c.scope; s != nil; s = s.outer {
		if d, ok := s.names[name{kind, strings.ToLower(text)}]; ok {
			return d, true
		}
	}
	return declared{}, false
}

func (c *compiler) declareVariable(text string, columnType *ast.ColumnType, ifTaken sqlerr.Code) int {
	t, err := types.ColumnTypeToType(columnType)
	if err != nil && c.err == nil {
		c.err = err
	}
	if text, ok := t.(sql.TypeWithCollation); ok && text.Collation() == sql.Collation_Unspecified {
		t, _ = text.WithNewCollation(c.collation) // any text can have it
	}
	return c.addVariable(text, t, ifTaken)
}

func (c *compiler) addVariable(text string, t sql.Type, ifTaken sqlerr.Code) int {
	at := len(c.procedure.variables)
	c.procedure.variables = append(c.procedure.variables, t)
	c.declare(variableName, text, declared{at: at}, ifTaken)
	return at
}

func (c *compiler) variableIn(e ast.SQLNode) (at int, ok bool) {
	column, ok := e.(*ast.ColName)
	if !ok || column == nil {
		return 0, false
	}
	if !column.Qualifier.IsEmpty() {
		return c.rowVariable(column)
	}
	d, ok := c.lookUp(variableName, column.Name.String())
	return d.at, ok
}

func isUserVariable(text string) bool {
	return strings.HasPrefix(text, "@") && !strings.HasPrefix(text, "@@")
}

func (c *compiler) target(text string) target {
	if isUserVariable(text) {
		return func(f *frame) Argument { return UserVariable(f.ctx, text) }
	}
	d, ok := c.lookUp(variableName, text)
	if !ok {
		c.fail(sqlerr.UndeclaredVariable, "Undeclared variable: %s", text)
	}
	return localTarget(d.at)
}

// template is a statement whose parameters are variables.
type template struct {
	stmt      *parse.Statement
	variables []int
}

// template changes the statement's tree. As in MySQL, a variable hides a column of its name.
func (c *compiler) template(stmt ast.Statement) template {
	t := template{stmt: &parse.Statement{AST: stmt, Text: ast.String(stmt), Recurs: true}}
	if _, alters := stmt.(*ast.AlterTable); alters && len(c.alterations) > 0 { // the tree lacks some clauses
		t.stmt.Text, c.alterations = c.alterations[0], c.alterations[1:]
	}
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		if at, ok := c.variableIn(node); ok {
			if column, _ := node.(*ast.ColName); !column.Qualifier.IsEmpty() {
				c.row.need(sql.PrivilegeType_Select)
			}
			if !slices.Contains(t.variables, at) {
				t.variables = append(t.variables, at)
			}
			return ast.NewValArg([]byte(":v" + strconv.Itoa(slices.Index(t.variables, at)+1)))
		}
		switch n := node.(type) {
		case *ast.AliasedExpr:
			c.keepName(n)
		case *ast.AliasedValues:
			defer func() { c.rowAlias = n.As.String() }() // for what follows its values
		case *ast.SubstrExpr: // it has room only for a name
			if _, ok := c.variableIn(n.Name); ok {
				node = substringCall(n)
			}
		}
		parse.EachChild(node, visit)
		return node
	}
	switch stmt.(type) {
	case ast.SelectStatement, *ast.Insert, *ast.Update, *ast.Delete, *ast.Set, *ast.Explain:
		visit(stmt)
	}
	c.rowAlias = ""
	return t
}

// keepName names a result column as it is written, and not by the values of its variables.
func (c *compiler) keepName(e *ast.AliasedExpr) {
	_, isColumn := e.Expr.(*ast.ColName)
	_, isVariable := c.variableIn(e.Expr)
	if e.InputExpression == "" && (isVariable || !isColumn) && e.StartParsePos < e.EndParsePos && e.EndParsePos <= len(c.source) {
		e.InputExpression = strings.TrimSpace(c.source[e.StartParsePos:e.EndParsePos])
		if text, ok := e.Expr.(*ast.SQLVal); ok && text.Type == ast.StrVal {
			e.InputExpression = string(text.Val)
		}
	}
}

func substringCall(n *ast.SubstrExpr) ast.Expr {
	call := &ast.FuncExpr{Name: ast.NewColIdent("substring")}
	for _, arg := range []ast.Expr{n.Name, n.From, n.To} {
		if arg != nil {
			call.Exprs = append(call.Exprs, &ast.AliasedExpr{Expr: arg})
		}
	}
	return call
}

func (c *compiler) expression(e ast.Expr) template {
	t := c.template(&ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: e}}})
	t.stmt.Tableless = !parse.HasSubquery(t.stmt.AST)
	return t
}
