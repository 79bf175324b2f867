package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// createView runs CREATE VIEW and ALTER VIEW.
func (st run) createView(stmt *parse.Statement, create *ast.DDL) error {
	view, name := create.ViewSpec, create.ViewSpec.ViewName.Name.String()
	database, err := st.Database(view.ViewName.DbQualifier.String())
	if err = cmp.Or(err, st.Authorize(stmt, create)); err != nil {
		return err
	}
	columns, err := st.viewColumns(stmt, view)
	if err != nil {
		return err
	}
	query := withoutStars(strings.TrimSpace(stmt.Source[create.SubStatementPositionStart:create.SubStatementPositionEnd]), view.ViewExpr, columns, st.Mode())
	text, err := account.KeepSecurity(st, stmt, view, strings.TrimSpace(stmt.Source[:create.SubStatementPositionStart]+" ")+" "+query+stmt.Source[create.SubStatementPositionEnd:])
	if err != nil {
		return err
	}
	home, err := st.access.StoredDatabase(st.ctx, database)
	if err != nil {
		return err
	}
	table, old, err := st.access.Relation(st.ctx, database, name, false)
	switch st.SetAffected(0); {
	case err != nil:
	case (table != nil || old != nil) && create.IfNotExists:
		st.Note(sqlerr.TableExists, "Table '%s' already exists", name)
		return nil
	case table != nil && create.OrReplace:
		err = sqlerr.New(sqlerr.WrongObject, "'%s.%s' is not VIEW", database, name)
	case table != nil, old != nil && !create.OrReplace:
		err = sqlerr.New(sqlerr.TableExists, "Table '%s' already exists", name)
	case old != nil:
		err = home.DropView(st.ctx, name)
	}
	if err != nil {
		return err
	}
	return home.CreateView(st.ctx, name, query, text)
}

func (st run) viewColumns(stmt *parse.Statement, view *ast.ViewSpec) (sql.Schema, error) {
	bound, err := st.Columns(stmt, view.ViewExpr, bind.Options{View: view})
	if err != nil {
		return nil, err
	}
	return bound.Result, nil
}

// withoutStars names the columns that a view's stars stand for, so that it never shows one added later.
func withoutStars(text string, tree ast.SelectStatement, columns sql.Schema, mode syntax.Mode) string {
	query, ok := tree.(*ast.Select)
	if !ok {
		return text
	}
	stars, named, done := findStars(text, mode), "", 0
	for i, item := range query.SelectExprs {
		width := 1
		if star, ok := item.(*ast.StarExpr); ok && len(stars) > 0 {
			width = starWidth(star, columns[:len(columns)-len(query.SelectExprs[i+1:])])
			named, done, stars = named+text[done:stars[0].start]+columnList(columns[:width]), stars[0].end, stars[1:]
		}
		columns = columns[width:]
	}
	if len(columns) > 0 {
		return text
	}
	return named + text[done:]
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
