// Package bind resolves the names of a query or a change of rows, gives its expressions their types, checks its
// privileges, and returns its plan as it is written. It serves the server and is not a supported API.
//
// It never changes a syntax tree, so one can be bound again.
package bind

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Host is what binding needs of the statement that it is for.
type Host interface {
	Context() *sql.Context
	Catalog() *catalog.Access
	Acting() *account.Authority
	// Definer returns the authority of whoever has defined a view.
	Definer(schema.Definer) (*account.Authority, error)
	// Function returns a scalar function.
	Function(name string) (sql.Function, bool)
	// SystemTable returns a table that is not stored, or nil.
	SystemTable(database, name string) (sql.Table, error)
	// Parse reads stored text as a part of the statement.
	Parse(text, sqlMode string) (*parse.Statement, error)
	// Reserve counts bytes against the statement's memory.
	Reserve(bytes int64) error
}

// Options say how to bind a statement.
type Options struct {
	Args []sql.Expression // a literal for each ?
	// Listing is the table of a SHOW, which is read under its own name.
	Listing sql.Table
	// Internal says that its result goes to no client, so that the exact types of that do not matter.
	Internal bool
	// Unseen says that the server wrote it, and nobody learns what it has read.
	Unseen bool
	// Explains says that its plan is shown, and so what its views are made of.
	Explains bool
	// Describes says that only its columns are wanted, so that a ? needs no value.
	Describes bool
	// Unchecked says that it needs no privileges.
	Unchecked bool
	// Fed says that it is an INSERT of one row, whose parameters and variables change for each that is stored.
	Fed bool
	// View is the new view whose query it is.
	View     *ast.ViewSpec
	MaxDepth int
}

// binder keeps its first error. After one it goes on with NULLs and empty tables, and nothing that it makes is used.
type binder struct {
	Options
	*plan.Statement
	host      Host
	ctx       *sql.Context
	access    *catalog.Access
	mode      *sql.SqlMode
	within    *text
	fills     *ast.DDL
	queries   int
	assigns   *bool
	origins   map[int]origin // of the columns of tables
	mentioned plan.ColumnSet // by name
	// inSubqueries are the tables that a change reads in its own subqueries, and inSubquery says that it is in one.
	inSubqueries []*schema.Table
	inSubquery   bool
	isRules      bool // there are no registers
	// deep is how deeply the views that it is in nest, and views how many there are.
	deep  int
	views []*schema.View
	err   error
}

// text is the statement or view that is being bound.
type text struct {
	source   string
	database string
	as       *account.Authority
	forShare bool
}

func newBinder(host Host, stmt *parse.Statement, options Options) *binder {
	b := &binder{
		Options: options, Statement: &plan.Statement{Registers: 1}, host: host, ctx: host.Context(), access: host.Catalog(),
		assigns: new(options.Fed), origins: map[int]origin{}, deep: stmt.Extent.Depth, fills: stmt.Fills,
	}
	b.within = &text{source: stmt.Source, database: b.ctx.GetCurrentDatabase(), as: host.Acting(), forShare: stmt.ForShare}
	b.Parameters = make([]*plan.Parameter, len(options.Args))
	for i, arg := range options.Args {
		given, ok := arg.(*expression.Literal)
		if !ok {
			given = expression.NewLiteral(nil, arg.Type(b.ctx))
		} else if given.Typ == sql.Type(types.LongText) { // as if it were written there
			given = expression.NewLiteral(given.Val, types.CreateLongText(b.ctx.GetCollation()))
		}
		b.Parameters[i] = &plan.Parameter{ID: b.nextID(), Position: i, Given: given}
	}
	return b
}

// Statement binds a SELECT, an INSERT, an UPDATE or a DELETE that is a part of stmt, or all of it.
func Statement(host Host, stmt *parse.Statement, tree ast.Statement, options Options) (*plan.Statement, error) {
	b := newBinder(host, stmt, options)
	switch tree := tree.(type) {
	case ast.SelectStatement:
		result := b.query(&scope{isStatement: true}, tree)
		b.Query, b.Updatable = plan.NewQuery(0, result.node, result.columns()), len(result.sources) > 0 && len(routes(result.sources[0])) > 0
		if b.describe(result.fields); b.View != nil {
			b.checkNewView(result)
		}
	case *ast.Insert:
		b.insert(tree)
	case *ast.Update:
		b.update(tree)
	case *ast.Delete:
		b.delete(tree)
	}
	b.Locks = b.Locks || b.Write != nil
	b.Stepwise = b.Stepwise || *b.assigns && !b.Fed
	return b.Statement, cmp.Or(b.err, b.ctx.Err())
}

// Handles reports whether a statement is one to bind.
func Handles(tree ast.Statement) bool {
	switch tree.(type) {
	case ast.SelectStatement, *ast.Insert, *ast.Update, *ast.Delete:
		return true
	}
	return false
}

func (b *binder) describe(fields []field) {
	for _, f := range fields {
		column := &sql.Column{Name: f.name, Type: f.SQL, Nullable: f.Nullable}
		if stored := f.origin.Column; stored != nil {
			column.Source, column.DatabaseSource, column.PrimaryKey, column.AutoIncrement = f.origin.Alias, stored.DatabaseSource, stored.PrimaryKey, stored.AutoIncrement
		} else {
			column.Source = f.origin.Alias
		}
		b.Result, b.Origins = append(b.Result, column), append(b.Origins, f.origin)
	}
}

func (b *binder) nextID() int {
	b.Registers++
	return b.Registers - 1
}

// ok notes an error, and reports whether there has been none.
func (b *binder) ok(err error) bool {
	if b.err == nil {
		b.err = err
	}
	return b.err == nil
}

var null = expression.NewLiteral(nil, types.Null)

func (b *binder) fail(code sqlerr.Code, format string, args ...any) sql.Expression {
	if b.err == nil {
		b.err = sqlerr.New(code, format, args...)
	}
	return null
}

// must notes the error of making an expression.
func (b *binder) must(e sql.Expression, err error) sql.Expression {
	if !b.ok(err) {
		return null
	}
	if !function.IsShareable(e) {
		b.Fleeting = true
	}
	return e
}

// columnFor returns a new column that is to hold an expression.
func (b *binder) columnFor(name string, e sql.Expression) *plan.Column {
	_, coercibility := sql.GetCoercibility(b.ctx, e)
	return &plan.Column{ID: b.nextID(), Name: name, SQL: e.Type(b.ctx), Nullable: e.IsNullable(b.ctx), Coercibility: coercibility}
}

const implicitCoercibility = 2

func (b *binder) newColumn(name string, t sql.Type, nullable bool) *plan.Column {
	return &plan.Column{ID: b.nextID(), Name: name, SQL: t, Nullable: nullable, Coercibility: implicitCoercibility}
}

// computation gathers the expressions that one Compute is to make columns of.
type computation struct {
	plan.Compute
	byShape map[string][]int
}

// column returns e as a column of the rows that have local columns: itself, or one that is computed.
func (c *computation) column(b *binder, e sql.Expression, local plan.ColumnSet) *plan.Column {
	if column, ok := e.(*plan.Column); ok && local.Contains(column.ID) {
		return column
	}
	name := e.String()
	if !plan.IsVolatile(e) {
		if at := slices.IndexFunc(c.byShape[name], func(i int) bool { return plan.Equal(c.Values[i], e) }); at >= 0 {
			return c.Columns[c.byShape[name][at]]
		}
	}
	if c.byShape == nil {
		c.byShape = map[string][]int{}
	}
	c.byShape[name] = append(c.byShape[name], len(c.Columns))
	return c.add(b.columnFor(name, e), e)
}

func (c *computation) add(column *plan.Column, e sql.Expression) *plan.Column {
	c.Columns, c.Values = append(c.Columns, column), append(c.Values, e)
	return column
}

// over returns the input with the columns, and leaves none.
func (c *computation) over(input plan.Node) plan.Node {
	if len(c.Columns) == 0 {
		return input
	}
	compute := &plan.Compute{Input: input, Columns: c.Columns, Values: c.Values}
	*c = computation{}
	return compute
}
