package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/operator"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
)

// createTable runs CREATE TABLE, and then alters the table to have what the engine would leave out.
func (st run) createTable(stmt *parse.Statement, create *ast.DDL, args []sql.Expression) error {
	plain, later := withoutLateClauses(create)
	hidden := hiddenIndexes(create)
	if create.OptLike != nil {
		if model, _ := st.FindTable(create.OptLike.LikeTables[0]); model != nil { // any error comes again when it is bound
			hidden = hiddenIn(model.Definition())
		}
	}
	if len(later)+len(hidden) == 0 {
		return st.RunWhole(stmt, args)
	}
	existing, err := st.FindTable(create.Table)
	if err == nil {
		_, err = rewrite.BeforeBinding(create, args)
	}
	if err = cmp.Or(err, st.Authorize(stmt, create)); err != nil {
		return err
	}
	if existing != nil && existing.IsTemporary() && !create.Temporary {
		return sql.ErrTableAlreadyExists.New(create.Table.Name.String()) // the next steps would alter that one
	}
	result, err := st.RunPart(withTree(stmt, plain), args)
	if err != nil {
		return err
	}
	if st.SetResult(result); existing != nil && existing.IsTemporary() == create.Temporary {
		return nil // IF NOT EXISTS
	}
	if err := st.alterEach(create.Table, later); err != nil {
		return err
	}
	return st.hideIndexes(create.Table, hidden)
}

// alterEach runs clauses of ALTER TABLE in turn, as steps of a statement whose privileges cover them.
func (st run) alterEach(table ast.TableName, clauses []*ast.DDL) error {
	for _, clause := range clauses {
		clause.Action, clause.Table = ast.AlterStr, table
		if _, err := st.RunPart(&parse.Statement{AST: &ast.AlterTable{Table: table, Statements: []*ast.DDL{clause}}, Implied: true}, nil); err != nil {
			return err
		}
	}
	return nil
}

// withoutLateClauses takes out of a CREATE TABLE its indexes on expressions, which the engine can
// only add, and the constraints of one that a query fills, which it would not try on those rows.
func withoutLateClauses(create *ast.DDL) (plain *ast.DDL, later []*ast.DDL) {
	if create.TableSpec == nil {
		return create, nil
	}
	bare, spec := *create, *create.TableSpec
	bare.TableSpec, spec.Indexes = &spec, nil
	for _, index := range create.TableSpec.Indexes {
		if !slices.ContainsFunc(index.Fields, func(f *ast.IndexField) bool { return f.Expression != nil }) {
			spec.Indexes = append(spec.Indexes, index)
			continue
		}
		added := &ast.IndexSpec{Action: ast.CreateStr, ToName: ast.NewColIdent(cmp.Or(index.Info.Name.String(), "functional_index")), Fields: index.Fields, Options: index.Options}
		if index.Info.Unique {
			added.Type = ast.UniqueStr
		}
		later = append(later, &ast.DDL{IndexSpec: added})
	}
	if create.OptSelect != nil {
		later = append(later, takeConstraints(&spec)...)
	}
	return &bare, later
}

// takeConstraints takes the checks and foreign keys out of a copy of a definition, as clauses that add them.
func takeConstraints(spec *ast.TableSpec) (clauses []*ast.DDL) {
	constraints := slices.Clone(spec.Constraints)
	spec.Constraints, spec.Columns = nil, slices.Clone(spec.Columns)
	for i, column := range spec.Columns {
		if inline := column.Type.ForeignKeyDef; inline != nil {
			bare := *column
			inline.Source, bare.Type.ForeignKeyDef = ast.Columns{column.Name}, nil
			spec.Columns[i], constraints = &bare, append(constraints, &ast.ConstraintDefinition{Details: inline})
		}
	}
	for _, constraint := range constraints {
		clauses = append(clauses, &ast.DDL{ConstraintAction: ast.AddStr, TableSpec: &ast.TableSpec{Constraints: []*ast.ConstraintDefinition{constraint}}})
	}
	return clauses
}

// createFromSelect creates the table, and returns an INSERT that has the mends which the engine's own would lack.
func (st run) createFromSelect(n *plan.TableCopier, stmt ast.Statement) (sql.Node, error) {
	create, ok := n.Destination.(*plan.CreateTable)
	if !ok {
		return n, nil
	}
	database := create.Database()
	if existing, err := st.access.Table(st.ctx, database.Name(), create.Name()); err != nil || existing != nil && create.IfNotExists() {
		return operator.Done(0), err
	}
	if err := st.RunPlan(create, nil); err != nil {
		return nil, err
	}
	table, err := st.access.Table(st.ctx, database.Name(), create.Name())
	if table == nil {
		return nil, cmp.Or[error](err, sql.ErrTableCreatedNotFound.New(create.Name()))
	}
	if ddl, ok := stmt.(*ast.DDL); ok && ddl.TableSpec != nil {
		if err := st.setOptions(table, ddl.TableSpec.TableOpts); err != nil {
			return nil, err
		}
	}
	return rewrite.InsertByName(st.ctx, plan.NewResolvedTable(table, database, nil), create.PkSchema().Schema, n.Source)
}

// setOptions gives a table that a query fills the options that the engine has dropped.
func (st run) setOptions(table *catalog.Table, options []*ast.TableOption) (err error) {
	for _, option := range options {
		first, _ := strconv.ParseUint(option.Value, 10, 64) // the engine has checked it
		switch {
		case err != nil:
		case strings.EqualFold(option.Name, "comment"):
			err = table.ModifyComment(st.ctx, option.Value)
		case strings.EqualFold(option.Name, "auto_increment") && table.Schema(st.ctx).HasAutoIncrement():
			setter := table.AutoIncrementSetter(st.ctx)
			err = cmp.Or(setter.SetAutoIncrementValue(st.ctx, first), setter.Close(st.ctx))
		}
	}
	return err
}
