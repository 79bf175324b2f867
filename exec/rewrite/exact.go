package rewrite

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/operator"
)

// updateExactly has UPDATE store a text that its collation takes for the old one. The engine tells a
// changed row by the types of the table's columns, which are the statement's own; expressions keep theirs.
func updateExactly(ctx *sql.Context, node sql.Node) (sql.Node, transform.TreeIdentity, error) {
	if _, isUpdate := node.(*plan.Update); !isUpdate {
		return node, same, nil
	}
	transform.Inspect(node, func(part sql.Node) bool {
		if _, readsTable := operator.TableReadBy(part); !readsTable {
			return true
		}
		for _, column := range part.Schema(ctx) {
			if text, isText := column.Type.(sql.StringType); isText && text.Collation() != sql.Collation_Default && text.Collation() != sql.Collation_binary {
				column.Type = exactText{text}
			}
		}
		return true
	})
	return node, same, nil
}

type exactText struct{ sql.StringType }

func (t exactText) Compare(ctx context.Context, a, b coltype.Value) (int, error) {
	order, err := t.StringType.Compare(ctx, a, b)
	x, _ := a.(string)
	y, _ := b.(string)
	if order == 0 {
		order = strings.Compare(x, y)
	}
	return order, err
}
