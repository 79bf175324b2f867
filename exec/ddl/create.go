package ddl

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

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
	if len(later)+len(hidden) == 0 && stmt.Fills == nil {
		return st.RunWhole(stmt, args)
	}
	existing, err := st.FindTable(create.Table)
	if err == nil {
		err = rewrite.BeforeBinding(create)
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

// withoutLateClauses takes out of a CREATE TABLE its indexes on expressions, which the engine can only add.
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
