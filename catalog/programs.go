package catalog

import (
	"context"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
	syntax "github.com/cqsql/cqsql/sql"
)

var (
	_ sql.ViewDatabase            = (*Database)(nil)
	_ sql.TriggerDatabase         = (*Database)(nil)
	_ sql.StoredProcedureDatabase = (*Database)(nil)
)

// CreateView stores a view.
func (d *Database) CreateView(ctx *sql.Context, name, selectText, createText string) error {
	if _, exists, _ := d.GetViewDefinition(ctx, name); exists {
		return sql.ErrExistingView.New(d.Name(), name)
	}
	a, err := d.claimName(ctx, name)
	if err != nil {
		return err
	}
	if !a.Definer.IsKnown() && a.lastView != nil { // the engine renames a view by reading, dropping and creating it
		renamed := *a.lastView
		renamed.Name = name
		return a.put(ctx, &renamed)
	}
	return a.put(ctx, &schema.View{
		Database: d.Name(), Name: name, Select: selectText, Create: createText, SQLMode: sql.LoadSqlMode(ctx).String(),
		Within: ctx.GetCurrentDatabase(), Definer: a.Definer,
	})
}

// DropView removes a view.
func (d *Database) DropView(ctx *sql.Context, name string) error {
	a, s, err := schemaOf(ctx)
	if err != nil {
		return err
	}
	view, ok := schema.Find[*schema.View](s, d.Name(), name)
	if !ok {
		return sql.ErrViewDoesNotExist.New(d.Name(), name)
	}
	return a.dropView(ctx, view)
}

func (a *Access) dropView(ctx context.Context, view *schema.View) error {
	if err := a.remove(ctx, view); err != nil || a.catalog.dependents == nil {
		return err
	}
	a.Statement.Refresh() // to see a dependent that held the view until now
	return a.Fail(a.catalog.dependents.CheckViewDrop(ctx, view))
}

// HoldView keeps a view from being dropped or replaced until the transaction ends.
func (a *Access) HoldView(ctx context.Context, view *schema.View) error {
	return a.claim(ctx, schema.KeyFor(view), lock.S)
}

// Named is the tables and views that a statement reads, those under its views included. It may have repeats.
type Named struct {
	Tables []*Table
	Views  []*schema.View
}

// NamedBy returns what is looked up while plan runs.
func (a *Access) NamedBy(plan func()) (named Named) {
	a.named = &named
	defer func() { a.named = nil }()
	plan()
	return named
}

// GetViewDefinition returns a view.
func (d *Database) GetViewDefinition(ctx *sql.Context, name string) (sql.ViewDefinition, bool, error) {
	return find(ctx, d, name, func(view *schema.View) sql.ViewDefinition {
		if a, err := AccessOf(ctx); err == nil {
			a.lastView = view
		}
		return viewDefinition(view)
	})
}

// AllViews returns the views, by name.
func (d *Database) AllViews(ctx *sql.Context) ([]sql.ViewDefinition, error) {
	return list(ctx, d, viewDefinition)
}

// viewDefinition leaves out the query, which the engine would bind whenever a definition names the view.
func viewDefinition(v *schema.View) sql.ViewDefinition {
	return sql.ViewDefinition{Name: v.Name, TextDefinition: "SELECT 1", CreateViewStatement: "CREATE VIEW " + syntax.QuoteName(v.Name) + " AS SELECT 1"}
}

// GetTriggers shows the engine none, as it is not the one to plan them.
func (d *Database) GetTriggers(*sql.Context) ([]sql.TriggerDefinition, error) { return nil, nil }

// CreateTrigger stores a trigger.
func (d *Database) CreateTrigger(ctx *sql.Context, trigger sql.TriggerDefinition) error {
	a, s, err := d.enter(ctx, trigger.Name)
	if err != nil {
		return err
	}
	if _, exists := schema.Find[*schema.Trigger](s, d.Name(), trigger.Name); exists {
		return sqlerr.New(sqlerr.TriggerExists, "Trigger '%s' already exists", trigger.Name)
	}
	parsed, err := sqlparser.ParseWithOptions(ctx, trigger.CreateStatement, sql.NewSqlModeFromString(trigger.SqlMode).ParserOptions())
	ddl, ok := parsed.(*sqlparser.DDL)
	if !ok {
		return fmt.Errorf("find the table of trigger %s: %w", trigger.Name, err)
	}
	table := ddl.Table.Name.String()
	if err := a.touchTable(ctx, d.Name(), table); err != nil {
		return err
	}
	return a.put(ctx, &schema.Trigger{Table: table, Program: schema.Program{
		Database: d.Name(), Name: trigger.Name, Create: trigger.CreateStatement, SQLMode: trigger.SqlMode, Created: trigger.CreatedAt, Definer: a.Definer,
	}})
}

// DropTrigger removes a trigger.
func (d *Database) DropTrigger(ctx *sql.Context, name string) error {
	a, s, err := schemaOf(ctx)
	if err != nil {
		return err
	}
	trigger, ok := schema.Find[*schema.Trigger](s, d.Name(), name)
	if !ok {
		return sql.ErrTriggerDoesNotExist.New(name)
	}
	if err := a.touchTable(ctx, d.Name(), trigger.Table); err != nil {
		return err
	}
	return a.remove(ctx, trigger)
}

// dropTriggers removes those of a table that is being dropped.
func (a *Access) dropTriggers(ctx context.Context, table *schema.Table) error {
	for trigger := range schema.In[*schema.Trigger](a.schema, table.Database) {
		if strings.EqualFold(trigger.Table, table.Name) {
			if err := a.remove(ctx, trigger); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveTriggers has a table's triggers follow it to its new name.
func (d *Database) moveTriggers(ctx context.Context, oldTable, newTable string) error {
	a, s, err := schemaOf(ctx)
	if err != nil {
		return err
	}
	for trigger := range schema.In[*schema.Trigger](s, d.Name()) {
		if !strings.EqualFold(trigger.Table, oldTable) {
			continue
		}
		moved := *trigger
		moved.Table, moved.Create = newTable, withTriggerTable(trigger.Program, newTable)
		if err := a.put(ctx, &moved); err != nil {
			return err
		}
	}
	return nil
}

// withTriggerTable returns a CREATE TRIGGER with another table between its ON and its FOR EACH ROW.
func withTriggerTable(trigger schema.Program, table string) string {
	lexer := syntax.NewLexer(trigger.Create, syntax.Mode{AnsiQuotes: sql.NewSqlModeFromString(trigger.SQLMode).AnsiQuotes()})
	skipTo := func(keyword string) (token syntax.Token) {
		for token = lexer.Next(); token.Kind != syntax.EOF && !token.Is(keyword); {
			token = lexer.Next()
		}
		return token
	}
	start, end := skipTo("ON").End, skipTo("FOR").Start
	return trigger.Create[:start] + " " + syntax.QuoteName(table) + " " + trigger.Create[end:]
}

// GetStoredProcedure returns a procedure.
func (d *Database) GetStoredProcedure(ctx *sql.Context, name string) (sql.StoredProcedureDetails, bool, error) {
	return find(ctx, d, name, procedureDetails)
}

// GetStoredProcedures returns the procedures, by name.
func (d *Database) GetStoredProcedures(ctx *sql.Context) ([]sql.StoredProcedureDetails, error) {
	return list(ctx, d, procedureDetails)
}

func procedureDetails(p *schema.Procedure) sql.StoredProcedureDetails {
	return sql.StoredProcedureDetails{Name: p.Name, CreateStatement: p.Create, CreatedAt: p.Created, ModifiedAt: p.Created, SqlMode: p.SQLMode}
}

// SaveStoredProcedure stores a procedure.
func (d *Database) SaveStoredProcedure(ctx *sql.Context, details sql.StoredProcedureDetails) error {
	a, s, err := d.enter(ctx, details.Name)
	if err != nil {
		return err
	}
	if _, exists := schema.Find[*schema.Procedure](s, d.Name(), details.Name); exists {
		return sql.ErrStoredProcedureAlreadyExists.New(details.Name)
	}
	return a.put(ctx, &schema.Procedure{Program: schema.Program{
		Database: d.Name(), Name: details.Name, Create: details.CreateStatement, SQLMode: details.SqlMode, Created: details.CreatedAt, Definer: a.Definer,
	}})
}

// DropStoredProcedure removes a procedure.
func (d *Database) DropStoredProcedure(ctx *sql.Context, name string) error {
	a, s, err := schemaOf(ctx)
	if err != nil {
		return err
	}
	procedure, ok := schema.Find[*schema.Procedure](s, d.Name(), name)
	if !ok {
		return sql.ErrStoredProcedureDoesNotExist.New(name)
	}
	return a.remove(ctx, procedure)
}

// find returns one record of a database, converted.
func find[R schema.Record, T any](ctx context.Context, d *Database, name string, convert func(R) T) (found T, ok bool, err error) {
	_, s, err := schemaOf(ctx)
	if err != nil {
		return found, false, err
	}
	record, ok := schema.Find[R](s, d.Name(), name)
	if ok {
		found = convert(record)
	}
	return found, ok, nil
}
