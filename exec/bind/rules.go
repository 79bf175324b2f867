package bind

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Rules binds the expressions of a table's definition.
func Rules(host Host, table *catalog.Table) (*plan.Rules, error) {
	b := newBinder(host, &parse.Statement{}, Options{})
	b.Registers, b.isRules = 0, true
	def, row := table.Definition(), &source{name: table.Name(), database: table.Definition().Database}
	for _, c := range table.Schema(b.ctx) {
		f := b.fieldOf(c, def.Name)
		f.Name = c.Name
		row.fields = append(row.fields, f)
	}
	count := len(def.Columns)
	rules := &plan.Rules{
		Source:   plan.Source{Table: def, Temporary: table.IsTemporary()},
		Defaults: make([]sql.Expression, count), OnUpdate: make([]sql.Expression, count), Generated: make([]sql.Expression, count),
	}
	for at, c := range def.Columns {
		assigned := func(text *string) sql.Expression {
			if text == nil {
				return nil
			}
			return b.assigned(b.storedExpression(row, *text), row.fields[at].SQL)
		}
		rules.Defaults[at], rules.OnUpdate[at], rules.Generated[at] = assigned(c.Default), assigned(c.OnUpdate), assigned(c.Generated)
		if rules.Defaults[at] != nil && row.fields[at].origin.Column.PrimaryKey {
			rules.Defaults[at] = b.notingUUID(rules.Defaults[at])
		}
	}
	for _, check := range def.Checks {
		if check.Enforced {
			rules.Checks = append(rules.Checks, plan.Check{Name: check.Name, Condition: b.storedExpression(row, check.Expression)})
		}
	}
	rules.Fleeting = b.Fleeting
	return rules, b.err
}

func (b *binder) assigned(e sql.Expression, column sql.Type) sql.Expression {
	read, isColumn := e.(*plan.Column)
	if b.err != nil || !function.NeedsType(e.Type(b.ctx)) && (!isColumn || b.origins[read.ID].scan == nil) { // other bytes may be a number, such as 0x10
		return e
	}
	return b.must(function.AsAssigned(b.ctx, e, column))
}

// storedExpression binds a part of a table's definition. It may name the table as that was once called.
func (b *binder) storedExpression(row *source, text string) sql.Expression {
	if text == "" {
		return expression.NewLiteral("", types.LongText)
	}
	stmt, err := b.host.Parse("SELECT "+text, "")
	if !b.ok(err) {
		return null
	}
	query, ok := stmt.AST.(*ast.Select)
	if !ok || len(expressionsOf(query.SelectExprs)) != 1 {
		return b.fail(sqlerr.Internal, "The definition of table %s has what is no expression: %s", row.name, text)
	}
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		if name, ok := node.(*ast.ColName); ok && !strings.HasPrefix(name.Qualifier.Name.String(), "@") {
			name.Qualifier = ast.TableName{}
		}
		parse.EachChild(node, visit)
		return nil
	}
	visit(query)
	return b.scalar(&scope{tables: tables{[]*source{row}, row.fields}, clause: inFields}, expressionsOf(query.SelectExprs)[0])
}

// defaultOf binds DEFAULT(column).
func (b *binder) defaultOf(s *scope, e *ast.Default) sql.Expression {
	if e.ColName == "" {
		return b.fail(sqlerr.Syntax, "You have an error in your SQL: DEFAULT can only be the whole value of a column")
	}
	f, _ := b.lookUp(s, &ast.ColName{Name: ast.NewColIdent(e.ColName)})
	if f.Column == nil || b.origins[f.ID].scan == nil {
		return b.fail(sqlerr.NoDefault, "Field '%s' doesn't have a default value", e.ColName)
	}
	from := b.origins[f.ID]
	switch c := from.scan.Table.Columns[from.position]; {
	case c.Default != nil && strings.HasPrefix(*c.Default, "("):
		return b.fail(defaultIsExpression, "DEFAULT function cannot be used with default value expressions")
	case c.Default != nil:
		return b.must(function.AsStored(b.ctx, b.storedExpression(&source{}, *c.Default), f.SQL))
	case c.AutoIncrement:
		return smallest(0)
	case !c.Nullable:
		return b.fail(sqlerr.NoDefault, "Field '%s' doesn't have a default value", c.Name)
	}
	return null
}

func isUUID(e sql.Expression) bool {
	call, ok := e.(sql.FunctionExpression)
	return ok && call.FunctionName() == "uuid"
}

// notingUUID returns the value of a key, whose first UUID() is what LAST_INSERT_UUID() is to give.
func (b *binder) notingUUID(key sql.Expression) sql.Expression {
	return b.must(plan.Replace(b.ctx, key, func(e sql.Expression) sql.Expression {
		if !isUUID(e) {
			return nil
		}
		b.Fleeting = true
		return expression.NewAutoUuid(b.ctx, nil, e)
	}))
}
