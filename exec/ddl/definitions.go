package ddl

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	syntax "github.com/cqsql/cqsql/sql"
)

// fixViewColumns names the columns that a view's stars stand for, so that it never shows one added later.
func fixViewColumns(ctx *sql.Context, create *plan.CreateView, stmt ast.Statement, mode syntax.Mode) {
	ddl, ok := stmt.(*ast.DDL)
	if !ok || ddl.ViewSpec == nil {
		return
	}
	query, ok := ddl.ViewSpec.ViewExpr.(*ast.Select)
	if !ok {
		return
	}
	text, columns := create.Definition.TextDefinition, create.Definition.Child.Schema(ctx)
	stars, named, done := findStars(text, mode), "", 0
	for i, item := range query.SelectExprs {
		width := 1
		if star, ok := item.(*ast.StarExpr); ok && len(stars) > 0 {
			width = starWidth(star, columns[:len(columns)-len(query.SelectExprs[i+1:])])
			named, done, stars = named+text[done:stars[0].start]+columnList(columns[:width]), stars[0].end, stars[1:]
		}
		columns = columns[width:]
	}
	if at := strings.LastIndex(create.CreateViewString, text); at >= 0 && len(columns) == 0 {
		create.Definition.TextDefinition = named + text[done:]
		create.CreateViewString = create.CreateViewString[:at] + create.Definition.TextDefinition + create.CreateViewString[at+len(text):]
	}
}

// starWidth returns how many of the next columns a star stands for.
func starWidth(star *ast.StarExpr, next sql.Schema) int {
	other := slices.IndexFunc(next, func(c *sql.Column) bool { return !strings.EqualFold(c.Source, star.TableName.Name.String()) })
	if star.TableName.IsEmpty() || other <= 0 {
		return len(next)
	}
	return other
}

func columnList(columns sql.Schema) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		if names[i] = syntax.QuoteName(c.Name); c.Source != "" {
			names[i] = syntax.QuoteName(c.Source) + "." + names[i]
		}
	}
	return " " + strings.Join(names, ", ")
}

type span struct{ start, end int }

// findStars returns where the stars of a query's select list are, with their tables.
func findStars(query string, mode syntax.Mode) (stars []span) {
	var previous syntax.Token
	depth, itemStart := 0, -1
	lexer := syntax.NewLexer(query, mode)
	for token := lexer.Next(); token.Kind != syntax.EOF && (depth > 0 || !token.Is("FROM")); previous, token = token, lexer.Next() {
		switch {
		case token.Is("("):
			depth++
		case token.Is(")"):
			depth--
		case depth > 0:
		case token.Is("SELECT") || token.Is("DISTINCT") || token.Is("ALL") || token.Is(","):
			itemStart = token.End
		case token.Is("*") && (previous.End == itemStart || previous.Is(".")):
			stars = append(stars, span{itemStart, token.End})
		}
	}
	return stars
}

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
