package ddl

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
)

// showAsWritten keeps SHOW CREATE TABLE from printing the default of an ENUM or a SET as its number, or VIRTUAL as STORED.
func showAsWritten(show *plan.ShowCreateTable) {
	for _, column := range show.TargetSchema() {
		column.Virtual = column.Extra == catalog.VirtualExtra
		if column.Default != nil && column.Default.Literal && column.Type.Type() == sqltypes.Time {
			if text, quoted := strings.CutPrefix(*catalog.ExpressionText(column.Default), "'"); quoted {
				column.Default = &sql.ColumnDefaultValue{Expr: expression.NewLiteral(strings.TrimSuffix(text, "'"), types.LongText), Literal: true}
			}
		}
		if column.Default != nil && coltype.HasMembers(column.Type) {
			asText := *column.Default
			asText.OutType = types.LongText
			column.Default = &asText
		}
	}
}
