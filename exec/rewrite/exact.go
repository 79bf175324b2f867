package rewrite

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/operator"
)

// updateExactly has UPDATE store a text that its collation takes for the old one. The engine tells a
// changed row by the types of the table's columns, which are the statement's own; expressions keep theirs.
func updateExactly(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	source, isUpdate := node.(*plan.UpdateSource)
	if !isUpdate {
		return node, same, nil
	}
	transform.Inspect(source, func(part sql.Node) bool {
		if _, readsTable := operator.TableReadBy(part); readsTable {
			for _, column := range part.Schema(ctx) {
				column.Type = exactly(column.Type)
			}
		}
		return true
	})
	reordered, ok := source.Child.(*plan.Project) // puts the columns of a join back in order
	if !ok {
		return node, same, nil
	}
	columns := slices.Clone(reordered.Projections)
	for i, e := range columns {
		if c, ok := e.(*expression.GetField); ok {
			columns[i] = expression.NewGetFieldWithTable(c.Index(), int(c.TableId()), exactly(c.Type(ctx)), c.Database(), c.Table(), c.Name(), c.IsNullable(ctx)).WithId(c.Id())
		}
	}
	child, err := reordered.WithExpressions(ctx, columns...)
	if err == nil {
		node, err = source.WithChildren(ctx, child)
	}
	return node, changed, err
}

// cascadeExactly has a foreign key act on a change that its collation does not see.
func cascadeExactly(_ *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	handler, ok := node.(*plan.ForeignKeyHandler)
	if !ok {
		return node, same, nil
	}
	var mend func(editor *plan.ForeignKeyEditor)
	seen := map[*plan.ForeignKeyEditor]bool{}
	mend = func(editor *plan.ForeignKeyEditor) {
		if editor == nil || seen[editor] || len(editor.RefActions) == 0 {
			return
		}
		seen[editor], editor.Schema = true, editor.Schema.Copy()
		for _, column := range editor.Schema {
			column.Type = exactly(column.Type)
		}
		for _, action := range editor.RefActions {
			mend(action.Editor)
		}
	}
	mend(handler.Editor)
	return node, same, nil
}

func exactly(t sql.Type) sql.Type {
	if text, ok := t.(sql.StringType); ok && text.Collation() != sql.Collation_Default && text.Collation() != sql.Collation_binary {
		return exactText{text}
	}
	return t
}

type exactText struct{ sql.StringType }

func (t exactText) Compare(ctx context.Context, a, b coltype.Value) (int, error) {
	return compareExactText(ctx, t.StringType, a, b)
}

func compareExactText(ctx context.Context, t sql.Type, a, b coltype.Value) (int, error) {
	order, err := t.Compare(ctx, a, b)
	x, _ := a.(string)
	y, _ := b.(string)
	if order == 0 {
		order = strings.Compare(x, y)
	}
	return order, err
}

// exactValues is exactText for a type that has been wrapped already.
type exactValues struct{ anyType }

// anyType lets a type embed another, whose method Type would hide a field of that name.
type anyType = sql.Type

func (t exactValues) Compare(ctx context.Context, a, b coltype.Value) (int, error) {
	return compareExactText(ctx, t.anyType, a, b)
}
