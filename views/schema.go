// Package views is the sys schema: tables that show what is running, each a
// thin read of another package's state. It serves the server and is not a
// supported API.
package views

import (
	"context"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/cq"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/maintain"
)

// Schema is the views as a read-only database.
type Schema struct{ views []*View }

var _ sql.ReadOnlyDatabase = (*Schema)(nil)

// Sources are the owners of what the views show.
type Sources struct {
	Engine      *exec.Engine
	Queries     *cq.Manager
	Maintenance *maintain.Manager
	Nodes       func(context.Context) ([]Node, error)
}

// New returns the views.
func New(s Sources) *Schema {
	activity := defineActivity(s.Engine)
	return &Schema{views: []*View{
		computeJobs(s.Engine), continuousQueries(s.Queries), locks(activity), maintenance(s.Maintenance), tableStorage(s.Maintenance),
		members(s.Nodes), sqlQueries(s.Engine), transactions(activity),
	}}
}

// View returns a view by name, in any case, or nil.
func (s *Schema) View(name string) *View {
	if at := slices.IndexFunc(s.views, func(v *View) bool { return strings.EqualFold(v.name, name) }); at >= 0 {
		return s.views[at]
	}
	return nil
}

// Name returns "sys".
func (s *Schema) Name() string { return account.SystemSchema }

// IsReadOnly is true.
func (s *Schema) IsReadOnly() bool { return true }

// GetTableInsensitive returns a view as a table.
func (s *Schema) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	if v := s.View(name); v != nil {
		return v, true, nil
	}
	return nil, false, nil
}

// GetTableNames returns the names of the views.
func (s *Schema) GetTableNames(*sql.Context) ([]string, error) {
	names := make([]string, len(s.views))
	for i, v := range s.views {
		names[i] = v.name
	}
	return names, nil
}

// The engine reads no database that lacks the methods below.

// GetViewDefinition finds none: to the engine, the system views are tables.
func (s *Schema) GetViewDefinition(*sql.Context, string) (sql.ViewDefinition, bool, error) {
	return sql.ViewDefinition{}, false, nil
}

// AllViews returns none.
func (s *Schema) AllViews(*sql.Context) ([]sql.ViewDefinition, error) { return nil, nil }

// CreateView fails.
func (s *Schema) CreateView(*sql.Context, string, string, string) error { return errReadOnly }

// DropView fails.
func (s *Schema) DropView(*sql.Context, string) error { return errReadOnly }

// GetTriggers returns none.
func (s *Schema) GetTriggers(*sql.Context) ([]sql.TriggerDefinition, error) { return nil, nil }

// CreateTrigger fails.
func (s *Schema) CreateTrigger(*sql.Context, sql.TriggerDefinition) error { return errReadOnly }

// DropTrigger fails.
func (s *Schema) DropTrigger(*sql.Context, string) error { return errReadOnly }

// GetStoredProcedure finds none.
func (s *Schema) GetStoredProcedure(*sql.Context, string) (sql.StoredProcedureDetails, bool, error) {
	return sql.StoredProcedureDetails{}, false, nil
}

// GetStoredProcedures returns none.
func (s *Schema) GetStoredProcedures(*sql.Context) ([]sql.StoredProcedureDetails, error) {
	return nil, nil
}

// SaveStoredProcedure fails.
func (s *Schema) SaveStoredProcedure(*sql.Context, sql.StoredProcedureDetails) error {
	return errReadOnly
}

// DropStoredProcedure fails.
func (s *Schema) DropStoredProcedure(*sql.Context, string) error { return errReadOnly }

var errReadOnly = sqlerr.New(sqlerr.DatabaseAccessDenied, "The system schema '%s' cannot be changed", account.SystemSchema)
