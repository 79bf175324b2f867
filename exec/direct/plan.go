package direct

import (
	"errors"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
)

// ErrDeclined means that the general path must run the statement. Nothing has been written.
var ErrDeclined = errors.New("the statement is not one that runs directly")

// Result is the rows of a read, or what a write has done.
type Result struct {
	Rows []sql.Row
	OK   types.OkResult
}

// Plan runs the statements of one shape, for one session, for as long as the schema stays as it is.
type Plan struct {
	def       *schema.Table
	operation interface {
		run(ctx *sql.Context, table *catalog.Table, values Values) (Result, error)
	}
	// Samples are a value for each ? with which the engine can check the shape.
	Samples []sql.Expression
}

// Run runs a statement.
func (p *Plan) Run(ctx *sql.Context, access *catalog.Access, values Values) (Result, error) {
	table, err := access.Table(ctx, p.def.Database, p.def.Name)
	if err != nil {
		return Result{}, err
	}
	if table == nil || table.Definition() != p.def { // a temporary table hides it
		return Result{}, ErrDeclined
	}
	return p.operation.run(ctx, table, values)
}

// compiler makes a plan of a shape's tree. Its methods report false for what a plan cannot do.
type compiler struct {
	ctx    *sql.Context
	access *catalog.Access
	table  *catalog.Table
	name   string // by which the statement knows the table
	*Plan
}

// Compile returns the plan for the tree of a shape with that many constants, or nil. It checks no privileges.
func Compile(ctx *sql.Context, access *catalog.Access, tree ast.Statement, constants int) *Plan {
	c := &compiler{ctx: ctx, access: access, Plan: &Plan{}}
	var ok bool
	switch tree := tree.(type) {
	case *ast.Select:
		ok = c.selection(tree)
	case *ast.Insert:
		ok = c.insertion(tree)
	case *ast.Update:
		ok = c.update(tree)
	case *ast.Delete:
		ok = c.deletion(tree)
	}
	if !ok || len(c.Samples) != constants {
		return nil
	}
	return c.Plan
}

func (c *compiler) from(tables ast.TableExprs) bool {
	if len(tables) != 1 {
		return false
	}
	aliased, ok := tables[0].(*ast.AliasedTableExpr)
	if !ok || aliased.Hints != nil || aliased.AsOf != nil || len(aliased.Partitions) > 0 || aliased.Lateral {
		return false
	}
	name, ok := aliased.Expr.(ast.TableName)
	if !ok || !c.named(name) {
		return false
	}
	if !aliased.As.IsEmpty() {
		c.name = aliased.As.String()
	}
	return true
}

func (c *compiler) named(name ast.TableName) bool {
	database := name.DbQualifier.String()
	if database == "" {
		database = c.ctx.GetCurrentDatabase()
	}
	// An error is left in the access.
	if c.table, _ = c.access.Table(c.ctx, database, name.Name.String()); c.table == nil || c.table.IsTemporary() {
		return false
	}
	c.def, c.name = c.table.Definition(), name.Name.String()
	return !slices.ContainsFunc(c.def.Columns, func(column schema.Column) bool { return column.ForIndex || column.Invisible })
}

// column returns the position of the column that e is, or -1.
func (c *compiler) column(e ast.Expr) int {
	name, ok := e.(*ast.ColName)
	if !ok || strings.HasPrefix(name.Name.String(), "@") || !name.Qualifier.Name.IsEmpty() && !strings.EqualFold(name.Qualifier.Name.String(), c.name) {
		return -1
	}
	return c.def.ColumnNamed(name.Name.String())
}

// constant returns which constant e is, or -1. They must be asked for in the order that they are written.
func (c *compiler) constant(e ast.Expr, class coltype.Class) int {
	if value, ok := e.(*ast.SQLVal); !ok || value.Type != ast.ValArg {
		return -1
	}
	sample := expression.NewLiteral(int64(1), types.Int64)
	if takesText(class) {
		sample = expression.NewLiteral("2001-01-01", types.LongText)
	}
	c.Samples = append(c.Samples, sample)
	return len(c.Samples) - 1
}

func (c *compiler) classOf(column int) coltype.Class { return c.table.Rows().Types[column].Class }
