package sql

import (
	"cmp"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/opcode"
)

// Mention is a place where a body reads a table.
type Mention struct {
	Table     Name
	Qualifier string
	// Equalities hold between a row that is read here and every row of the result that it bears on.
	// A subquery's table has none, nor has any beside a RIGHT JOIN.
	Equalities [][2]Column
}

func (r *bodyReader) readMentions(tree *ast.SelectStmt, whole survey) {
	joined := map[*ast.TableName]Mention{}
	var source *ast.TableName
	hasRight, hasOuter := false, false
	for node := ast.ResultSetNode(tree.From.TableRefs); source == nil; {
		switch n := node.(type) {
		case *ast.Join:
			hasRight, hasOuter = hasRight || n.Tp == ast.RightJoin, hasOuter || n.Tp == ast.LeftJoin
			if table, mention := r.mentionIn(n); table != nil {
				joined[table] = mention
			}
			node = n.Left
		case *ast.TableSource:
			node = n.Source
		case *ast.TableName:
			source = n // readSource has refused all else
		}
	}
	for _, table := range whole.tables {
		mention, isJoined := joined[table]
		switch mention.Table, mention.Qualifier = (Name{table.Schema.O, table.Name.O}), cmp.Or(whole.aliases[table], table.Name.O); {
		case table == source:
			continue
		case hasRight:
			mention.Equalities = nil
		case isJoined && !hasOuter:
			mention.Equalities = append(mention.Equalities, equalitiesIn(tree.Where)...)
		}
		r.Mentions = append(r.Mentions, mention)
	}
}

// mentionIn returns the right side of a join, if that is one table.
func (r *bodyReader) mentionIn(join *ast.Join) (table *ast.TableName, mention Mention) {
	right, ok := join.Right.(*ast.TableSource)
	if !ok {
		return nil, mention
	}
	if table, ok = right.Source.(*ast.TableName); !ok {
		return nil, mention
	}
	mention.Qualifier = cmp.Or(right.AsName.O, table.Name.O)
	if join.On != nil {
		mention.Equalities = equalitiesIn(join.On.Expr)
	}
	for _, column := range join.Using {
		mention.Equalities = append(mention.Equalities, [2]Column{{Table: mention.Qualifier, Name: column.Name.O}, {Table: r.sourceQualifier(), Name: column.Name.O}})
	}
	return table, mention
}

// equalitiesIn returns the pairs of columns that a condition needs to be equal.
func equalitiesIn(condition ast.ExprNode) [][2]Column {
	operation, ok := unwrapped(condition).(*ast.BinaryOperationExpr)
	if !ok {
		return nil
	}
	if operation.Op == opcode.LogicAnd {
		return append(equalitiesIn(operation.L), equalitiesIn(operation.R)...)
	}
	left, leftOK := unwrapped(operation.L).(*ast.ColumnNameExpr)
	right, rightOK := unwrapped(operation.R).(*ast.ColumnNameExpr)
	if operation.Op != opcode.EQ || !leftOK || !rightOK {
		return nil
	}
	return [][2]Column{{columnOf(left.Name), columnOf(right.Name)}}
}
