package schema

import "time"

// Database is a database's own record.
type Database struct {
	Name      string `json:"name"`
	Collation string `json:"collation"`
}

// View is a stored SELECT.
type View struct {
	Database string `json:"database"`
	Name     string `json:"name"`
	Select   string `json:"select"`
	Create   string `json:"create"`
	SQLMode  string `json:"sqlMode"`
	// Within is the database that was current when it was made, in which its unqualified names are.
	Within string `json:"within"`
	Definer
}

// Definer is the account with whose privileges a view reads its tables, or a program runs.
type Definer struct {
	DefinerUser string `json:"definerUser,omitempty"`
	DefinerHost string `json:"definerHost,omitempty"`
}

// IsKnown is false for a program that an earlier release has stored.
func (d Definer) IsKnown() bool { return d.DefinerHost != "" }

// Program is the text of a trigger or a procedure.
type Program struct {
	Database string    `json:"database"`
	Name     string    `json:"name"`
	Create   string    `json:"create"`
	SQLMode  string    `json:"sqlMode"`
	Created  time.Time `json:"created"`
	Definer
}

// Trigger is a program that runs when its table's rows change.
type Trigger struct {
	Program
	Table string `json:"table"`
}

// Procedure is a program that runs when it is called.
type Procedure struct{ Program }

// ForeignKey ties the rows of Table to those of ParentTable.
type ForeignKey struct {
	Database       string   `json:"database"`
	Name           string   `json:"name"`
	Table          string   `json:"table"`
	Columns        []string `json:"columns"`
	ParentDatabase string   `json:"parentDatabase"`
	ParentTable    string   `json:"parentTable"`
	ParentColumns  []string `json:"parentColumns"`
	OnUpdate       string   `json:"onUpdate"`
	OnDelete       string   `json:"onDelete"`
}

// Accounts holds all accounts, roles and grants.
type Accounts struct {
	Revision uint64 `json:"revision"` // rises with every change
	Grants   []byte `json:"grants"`   // the engine's serialized grant tables
	// Inherited is Grants as a release that kept no definers left it, once that has changed, and while a program has none.
	Inherited []byte `json:"inherited,omitempty"`
}

func (*Database) kind() kind   { return databases }
func (*Table) kind() kind      { return tables }
func (*View) kind() kind       { return views }
func (*Trigger) kind() kind    { return triggers }
func (*Procedure) kind() kind  { return procedures }
func (*ForeignKey) kind() kind { return foreignKeys }
func (*Accounts) kind() kind   { return accounts }

func (d *Database) name() (database, name string)   { return d.Name, "" }
func (t *Table) name() (database, name string)      { return t.Database, t.Name }
func (v *View) name() (database, name string)       { return v.Database, v.Name }
func (p *Program) name() (database, name string)    { return p.Database, p.Name }
func (f *ForeignKey) name() (database, name string) { return f.Database, f.Name }
func (*Accounts) name() (database, name string)     { return "", "" }
