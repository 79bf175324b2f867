package schema

import (
	"slices"
	"strings"
	"time"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/storage/codec"
)

// PrimaryName is the name of every primary key.
const PrimaryName = "PRIMARY"

// Table is a table's definition.
type Table struct {
	ID        codec.TableID `json:"id"`
	Database  string        `json:"database"`
	Name      string        `json:"name"`
	Collation string        `json:"collation"`
	Comment   string        `json:"comment,omitempty"`
	Created   time.Time     `json:"created"`
	// Revision rises when a trigger or foreign key changes what a write must do.
	Revision uint64 `json:"revision"`

	Columns      []Column `json:"columns"`
	LastColumnID ColumnID `json:"lastColumnId"`
	// Layout numbers the present Columns. Rows in the change log may have an earlier one.
	Layout         uint32          `json:"layout"`
	EarlierLayouts []EarlierLayout `json:"earlierLayouts,omitempty"`
	InitialValues  []InitialValue  `json:"initialValues,omitempty"`
	// OldestLayout, unless it is zero, says that stored rows may have any layout from that one on.
	OldestLayout uint32 `json:"oldestLayout,omitempty"`

	// Primary holds the rows. Without columns, its keys are hidden numbers.
	Primary  Index    `json:"primary"`
	Indexes  []Index  `json:"indexes,omitempty"`
	Checks   []Check  `json:"checks,omitempty"`
	Sequence Sequence `json:"sequence"`

	Maintenance Policy `json:"maintenance,omitzero"`

	compiled lazyRows
}

// ColumnID names a column of one table through renames and moves.
type ColumnID uint32

// Column is a column's definition. Its expressions are SQL text.
type Column struct {
	ID            ColumnID     `json:"id"`
	Name          string       `json:"name"`
	Type          coltype.Spec `json:"type"`
	Nullable      bool         `json:"nullable,omitempty"`
	Default       *string      `json:"default,omitempty"`
	OnUpdate      *string      `json:"onUpdate,omitempty"`
	Generated     *string      `json:"generated,omitempty"`
	Virtual       bool         `json:"virtual,omitempty"`
	AutoIncrement bool         `json:"autoIncrement,omitempty"`
	Invisible     bool         `json:"invisible,omitempty"`
	ForIndex      bool         `json:"forIndex,omitempty"` // holds the expression of a functional index
	Comment       string       `json:"comment,omitempty"`
	Extra         string       `json:"extra,omitempty"`
}

// EarlierLayout is the columns that a table once had.
type EarlierLayout struct {
	Number  uint32   `json:"number"`
	Columns []Column `json:"columns"`
	// Rekeyed says that the next layout stores the same rows under other keys.
	Rekeyed bool `json:"rekeyed,omitempty"`
	// Zone is that of the session which replaced it, and converted its times.
	Zone string `json:"zone,omitempty"`
}

// Index is a primary key or a secondary index.
type Index struct {
	Name    string        `json:"name"`
	Space   codec.SpaceID `json:"space"`
	Unique  bool          `json:"unique,omitempty"`
	Columns []KeyColumn   `json:"columns,omitempty"`
	Comment string        `json:"comment,omitempty"`
	// Invisible keeps it from plans. It is still kept up, and still unique.
	Invisible bool `json:"invisible,omitempty"`
	// Unpadded says that its keys count trailing spaces, whatever the collation, as all do in format 1.
	Unpadded bool `json:"unpadded,omitempty"`
}

// KeyColumn is one column of an index.
type KeyColumn struct {
	ID     ColumnID `json:"id"`
	Prefix int      `json:"prefix,omitempty"` // characters indexed; 0 for all
}

// Check is a CHECK constraint.
type Check struct {
	Name       string `json:"name"`
	Expression string `json:"expression"`
	Enforced   bool   `json:"enforced"`
}

// Sequence names the counter behind AUTO_INCREMENT. Counters are outside
// transactions, so to set one back a table takes another.
type Sequence struct {
	ID    uint64 `json:"id"`
	Start uint64 `json:"start"`
}

// Policy is what SET MAINTENANCE has said. Nil is the server's default.
type Policy struct {
	History     *calendar.Duration `json:"history,omitempty"`
	MinInterval *calendar.Duration `json:"minInterval,omitempty"`
	Retention   calendar.Duration  `json:"retention,omitzero"` // zero for off
	TimeColumn  ColumnID           `json:"timeColumn,omitempty"`
	TimeUnit    time.Duration      `json:"timeUnitNs,omitempty"` // of an integer column
	// Zone has the calendar of the durations, and the clock of a DATETIME or DATE column.
	Zone string `json:"zone,omitempty"`
}

// Edit returns a copy that may be changed.
func (t *Table) Edit() *Table {
	return &Table{
		ID: t.ID, Database: t.Database, Name: t.Name, Collation: t.Collation, Comment: t.Comment,
		Created: t.Created, Revision: t.Revision,
		Columns: slices.Clone(t.Columns), LastColumnID: t.LastColumnID,
		Layout: t.Layout, OldestLayout: t.OldestLayout, EarlierLayouts: slices.Clone(t.EarlierLayouts), InitialValues: slices.Clone(t.InitialValues),
		Primary: t.Primary, Indexes: slices.Clone(t.Indexes), Checks: slices.Clone(t.Checks), Sequence: t.Sequence,
		Maintenance: t.Maintenance,
	}
}

// FullName returns "database.table".
func (t *Table) FullName() string { return t.Database + "." + t.Name }

// ColumnNamed returns the position of a column, or -1.
func (t *Table) ColumnNamed(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// ColumnWithID returns the position of a column, or -1.
func (t *Table) ColumnWithID(id ColumnID) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.ID == id })
}

// IndexNamed returns the position of a secondary index, or -1.
func (t *Table) IndexNamed(name string) int {
	return slices.IndexFunc(t.Indexes, func(i Index) bool { return strings.EqualFold(i.Name, name) })
}

// Spaces returns where the table's rows and index entries are.
func (t *Table) Spaces() []codec.SpaceID {
	spaces := []codec.SpaceID{t.Primary.Space}
	for _, index := range t.Indexes {
		spaces = append(spaces, index.Space)
	}
	return spaces
}
