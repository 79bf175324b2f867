package catalog

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/schema"
)

// Binder returns a table's columns with their expressions parsed and resolved.
type Binder func(ctx *sql.Context, database, table string, columns sql.Schema) sql.Schema

// generator computes a row's generated columns just before it is stored. The engine computes them
// before a trigger has had its say, and not at all for a column whose expression or sources are altered.
//
// It has an expression for each column, or nil.
type generator []sql.Expression

func (a *Access) newGenerator(ctx *sql.Context, def *schema.Table, rows *schema.Rows) (_ generator, err error) {
	if !slices.ContainsFunc(def.Columns, func(c schema.Column) bool { return c.Generated != nil }) {
		return nil, nil
	}
	g := make(generator, len(def.Columns))
	for i, c := range a.Bind(ctx, def.Database, def.Name, engineColumns(def, rows, a.Zone, a.defining)) {
		if c.Generated == nil {
			continue
		}
		if g[i], err = readingRowOf(ctx, def, c.Generated.Expr); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// defaultOf returns what a column gets in a row that is given no value for it.
func (a *Access) defaultOf(ctx *sql.Context, def *schema.Table, rows *schema.Rows, at int) (sql.Expression, error) {
	if def.Columns[at].Default == nil {
		return expression.NewLiteral(rows.Types[at].SQL.Zero(), rows.Types[at].SQL), nil
	}
	return readingRowOf(ctx, def, a.Bind(ctx, def.Database, def.Name, engineColumns(def, rows, a.Zone, a.defining))[at].Default)
}

// enforcedChecks binds a table's constraints, as if they were further generated columns.
func (a *Access) enforcedChecks(ctx *sql.Context, def *schema.Table, rows *schema.Rows) (_ map[string]sql.Expression, err error) {
	columns, checks := engineColumns(def, rows, a.Zone, a.defining), map[string]sql.Expression{}
	for i, check := range def.Checks {
		columns = append(columns, &sql.Column{
			Name: fmt.Sprint(" ", i), Source: def.Name, DatabaseSource: def.Database, Type: types.Float64, Nullable: true, Generated: unresolved(new("(" + check.Expression + ")")),
		})
	}
	for i, bound := range a.Bind(ctx, def.Database, def.Name, columns)[len(def.Columns):] {
		if def.Checks[i].Enforced && err == nil {
			checks[def.Checks[i].Name], err = readingRowOf(ctx, def, bound.Generated.Expr)
		}
	}
	return checks, err
}

func readingRowOf(ctx *sql.Context, def *schema.Table, e sql.Expression) (sql.Expression, error) {
	e, _, err := transform.Expr(ctx, e, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		if column, ok := e.(*expression.GetField); ok {
			return column.WithIndex(def.ColumnNamed(column.Name())), transform.NewTree, nil
		}
		return e, transform.SameTree, nil
	})
	return e, err
}

// fill goes in order, as a generated column may use those before it.
func (g generator) fill(ctx *sql.Context, rows *schema.Rows, values sql.Row) (err error) {
	for i := 0; i < len(g) && err == nil; i++ {
		if g[i] == nil {
			continue
		}
		if values[i], err = g[i].Eval(ctx, values); values[i] != nil {
			values[i], err = rows.Types[i].Convert(ctx, values[i])
		}
	}
	return err
}
