package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const badColumnName sqlerr.Code = 1166

// createFromQuery runs CREATE TABLE ... SELECT, as a CREATE TABLE and an INSERT.
func (st run) createFromQuery(stmt *parse.Statement, create *ast.DDL, args []sql.Expression) error {
	if err := cmp.Or(rewrite.BeforeBinding(create), st.Authorize(stmt, create)); err != nil {
		return err
	}
	query, err := st.Columns(stmt, create.OptSelect.Select, bind.Options{Args: args})
	if err != nil {
		return err
	}
	if existing, _ := st.FindTable(create.Table); create.IfNotExists && existing != nil && existing.IsTemporary() == create.Temporary {
		st.Note(sqlerr.TableExists, "Table '%s' already exists", create.Table.Name)
		st.SetAffected(0)
		return nil
	}
	bare, spec := *create, *cmp.Or(create.TableSpec, &ast.TableSpec{})
	bare.OptSelect, bare.TableSpec = nil, &spec
	insert := &ast.Insert{Action: ast.InsertStr, Table: create.Table, Rows: create.OptSelect.Select}
	spec.Columns = slices.Clone(spec.Columns)
	var filled []*ast.ColumnDefinition
	for i, c := range query.Result {
		var column *ast.ColumnDefinition
		if at := slices.IndexFunc(spec.Columns, func(d *ast.ColumnDefinition) bool { return d.Name.EqualString(c.Name) }); at >= 0 {
			column = spec.Columns[at]
			spec.Columns = slices.Delete(spec.Columns, at, at+1)
		} else if column, err = st.columnLike(c, query.Origins[i].Column); err != nil {
			return err
		}
		filled, insert.Columns = append(filled, column), append(insert.Columns, column.Name)
	}
	spec.Columns = append(spec.Columns, filled...)
	step := withTree(stmt, &bare)
	step.Implied, step.Fills = false, create
	if err := st.createTable(step, &bare, nil); err != nil {
		return err
	}
	step = withTree(step, insert)
	step.Implied, step.Recurs = true, false
	result, err := st.RunPart(step, args)
	st.SetResult(types.OkResult{RowsAffected: result.RowsAffected, Info: result.Info})
	return err
}

// columnLike defines a column for one of a query's. If that is a table's, it keeps its default.
func (st run) columnLike(c, origin *sql.Column) (*ast.ColumnDefinition, error) {
	if c.Name == "" || catalog.CheckName(c.Name) != nil {
		return nil, sqlerr.New(badColumnName, "Incorrect column name '%.100s': give it an alias", c.Name)
	}
	text := "CREATE TABLE t (c INT"
	if origin != nil && origin.Default != nil {
		text += " DEFAULT " + *catalog.ExpressionText(origin.Default)
	}
	if origin != nil && origin.OnUpdate != nil {
		text += " ON UPDATE " + *catalog.ExpressionText(origin.OnUpdate)
	}
	parsed, err := parse.Only(st.ctx, text+")", parse.Options{MaxDepth: parse.DeepestNesting})
	if err != nil {
		return nil, err
	}
	definition, _ := parsed.AST.(*ast.DDL)
	column, t := definition.TableSpec.Columns[0], c.Type
	if t == types.Null {
		t = types.MustCreateBinary(sqltypes.VarBinary, 0)
	}
	column.Name, column.Type.NotNull, column.Type.ResolvedType = ast.NewColIdent(c.Name), ast.BoolVal(!c.Nullable), t
	column.Type.Type = t.String()[:strings.IndexAny(t.String()+" ", "( ")]
	return column, nil
}
