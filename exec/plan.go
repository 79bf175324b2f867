package exec

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/run"
)

// bind resolves the names of a query or a change of rows, and checks its privileges.
func (st *Statement) bind(stmt *parse.Statement, tree ast.Statement, options bind.Options) (*plan.Statement, error) {
	if err := st.parts.Add(stmt.Extent.Bytes); err != nil {
		return nil, err
	}
	options.Unchecked, options.Unseen = options.Unchecked || stmt.Implied, st.query.ownWork && st.outer != nil && st.outer.changing == nil
	options.MaxDepth = min(st.session.parseOptions().MaxDepth, parse.DeepestNesting)
	return bind.Statement(planHost{st}, stmt, tree, options)
}

// optimize makes a program of what bind has returned.
func (st *Statement) optimize(bound *plan.Statement, err error) (*run.Program, error) {
	without := st.session.disabledRules
	if !st.session.usesRollups {
		without |= plan.UseRollups
	}
	if err == nil {
		err = plan.Optimize(st.ctx, st.access, bound, without)
	}
	if err != nil {
		return nil, err
	}
	return run.New(bound, st.session.zone), nil
}

// valuesOf returns those of some literals.
func valuesOf(args []sql.Expression) []coltype.Value {
	values := make([]coltype.Value, len(args))
	for i, arg := range args {
		if literal, ok := arg.(*expression.Literal); ok {
			values[i] = literal.Val
		}
	}
	return values
}

// planHost is a statement as its binding and its run see it.
type planHost struct{ *Statement }

func (h planHost) Reserve(bytes int64) error { return h.parts.Add(bytes) }

func (h planHost) Definer(definer schema.Definer) (*account.Authority, error) {
	return h.session.definers.Of(h.session.acting, definer)
}

func (h planHost) Function(name string) (sql.Function, bool) {
	return h.session.engine.analyzer.Catalog.Function(h.ctx, "", name)
}

func (h planHost) Parse(text, sqlMode string) (*parse.Statement, error) {
	const leastSize = 2 << 10
	options := parse.ModeOf(sqlMode)
	options.MaxDepth, options.NoBackslashEscapes = h.session.parseOptions().MaxDepth, false // the stored text has been mended
	stmt, err := parse.Only(h.ctx, text, options)
	if err != nil {
		return nil, err
	}
	return stmt, h.parts.Add(max(stmt.Extent.Bytes, leastSize))
}

func (h planHost) SystemTable(database, name string) (sql.Table, error) {
	e := h.session.engine
	var home sql.Database
	switch {
	case strings.EqualFold(database, sql.InformationSchemaDatabaseName):
		home = e.infoSchema
	case strings.EqualFold(database, account.GrantsSchema):
		home = e.analyzer.Catalog.MySQLDb
	case e.provider.isSystem(database):
		home = e.provider.system
	default:
		_, err := h.access.DatabaseCollation(h.ctx, database)
		return nil, err
	}
	h.session.guardAfresh(h.ctx)
	table, found, err := home.GetTableInsensitive(h.ctx, strings.ToLower(name))
	if describing, ok := table.(sql.CatalogTable); ok {
		table = describing.AssignCatalog(e.analyzer.Catalog)
	}
	if !found {
		return nil, err
	}
	return table, err
}
