package table

import (
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

// Table is one mention of a table in a statement. Call Use before anything else.
type Table struct {
	Temporary bool // only its session sees it, so it takes no locks
	OwnWrites bool // it shows the statement what that has written so far
	Upserts   bool // a duplicate found through it may be changed next
	Role      Role

	def        *schema.Table
	rows       *schema.Rows
	cursor     *Cursor // that last handed a row over
	rowLocks   RowLocks
	stopsEarly bool
	lockObject lock.Object // made when first asked for
}

// Role is why a table is being read.
//
// A child row S-locks its parent. A parent that is deleted or given another key
// is X-locked first, and then looks for children on a snapshot newer than that
// lock. So whichever comes second sees the other.
type Role uint8

// The roles.
const (
	Ordinary Role = iota
	Parent
	Child
)

// Use gives the table a definition, or its next one.
func (t *Table) Use(def *schema.Table) error {
	rows, err := def.Rows()
	if err == nil {
		t.def, t.rows, t.lockObject = def, rows, lock.Object{}
	}
	return err
}

// Definition returns the stored definition.
func (t *Table) Definition() *schema.Table { return t.def }

// Rows returns the codec of the table's rows.
func (t *Table) Rows() *schema.Rows { return t.rows }
