package rewrite

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
)

// convertsBadly reports whether the engine's conversion to a column's type may change a value, or misreport it.
func convertsBadly(t sql.Type) bool { return t != nil && !coltype.HasMembers(t) }

// ConvertAltered has an analysed ALTER TABLE convert a column's values as an INSERT would. It works in place.
func ConvertAltered(ctx *sql.Context, node sql.Node) {
	transform.Inspect(node, func(node sql.Node) bool {
		modify, ok := node.(*plan.ModifyColumn)
		if !ok {
			return true
		}
		for _, c := range modify.TargetSchema() {
			from, to := c.Type, modify.NewColumn().Type
			switch {
			case !strings.EqualFold(c.Name, modify.Column()):
				if isSingleByte(from) { // the engine converts the other columns too
					c.Type = alteredType(ctx, from, from)
				}
			case function.NeedsType(from) && convertsBadly(from) && (types.IsText(to) || types.IsNumber(to)),
				types.IsTextOnly(from) && (types.IsNumber(to) || isSingleByte(to) && !from.Equals(to)):
				modify.NewColumn().Type = alteredType(ctx, from, to)
			}
		}
		return false
	})
}

func isSingleByte(t sql.Type) bool {
	text, ok := t.(types.StringType)
	return ok && types.IsTextOnly(t) && text.CharacterSet().MaxLength() == 1
}

func alteredType(ctx *sql.Context, from, to sql.Type) sql.Type {
	return coltype.Altered(to, func(v coltype.Value) (coltype.Value, error) {
		value, err := function.AsAssigned(ctx, expression.NewLiteral(v, from), to)
		if err != nil {
			return nil, err
		}
		return value.Eval(ctx, nil)
	})
}
