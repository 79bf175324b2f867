package catalog

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/mysql_db"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/lock"
)

// Accounts keeps the engine's grant tables equal to the stored ones.
//
// The engine changes its tables first and stores them afterwards. So a statement
// such as GRANT is given a private copy, and the shared tables only ever follow
// what has been committed.
type Accounts struct {
	// Grants is for reading only.
	Grants *mysql_db.MySQLDb

	inherited atomic.Pointer[mysql_db.MySQLDb] // nil while that is Grants

	loading  sync.Mutex
	revision atomic.Uint64
	followed atomic.Pointer[schema.Schema]
}

func newAccounts() *Accounts { return &Accounts{Grants: newGrants()} }

func newGrants() *mysql_db.MySQLDb {
	grants := mysql_db.CreateEmptyMySQLDb()
	grants.SetEnabled(true)
	return grants
}

// Exist reports whether any accounts have been stored.
func (a *Accounts) Exist() bool { return a.revision.Load() > 0 }

// Revision rises with each change of the grants.
func (a *Accounts) Revision() uint64 { return a.revision.Load() }

// follow loads the accounts of a committed schema, if they are newer.
func (a *Accounts) follow(s *schema.Schema) error {
	if a.followed.Load() == s { // as it is for nearly every statement
		return nil
	}
	err := a.load(s)
	if err == nil {
		a.followed.Store(s)
	}
	return err
}

func (a *Accounts) load(s *schema.Schema) error {
	stored, ok := schema.Find[*schema.Accounts](s, "", "")
	if !ok || stored.Revision <= a.revision.Load() {
		return nil
	}
	a.loading.Lock()
	defer a.loading.Unlock()
	if stored.Revision <= a.revision.Load() {
		return nil
	}
	if err := loadGrants(a.Grants, stored); err != nil {
		return err
	}
	var inherited *mysql_db.MySQLDb
	if stored.Inherited != nil {
		inherited = newGrants()
		if err := loadGrants(inherited, &schema.Accounts{Grants: stored.Inherited}); err != nil {
			return err
		}
	}
	a.inherited.Store(inherited)
	a.revision.Store(stored.Revision)
	return nil
}

// Inherited returns the grants under which the programs with no definer were made, or nil if they are still the present ones.
func (a *Accounts) Inherited() *mysql_db.MySQLDb { return a.inherited.Load() }

func lacksDefiners(s *schema.Schema) bool {
	for trigger := range schema.All[*schema.Trigger](s) {
		if !trigger.IsKnown() {
			return true
		}
	}
	for procedure := range schema.All[*schema.Procedure](s) {
		if !procedure.IsKnown() {
			return true
		}
	}
	return false
}

func loadGrants(grants *mysql_db.MySQLDb, stored *schema.Accounts) error {
	editor := grants.Editor()
	defer editor.Close()
	if err := grants.OverwriteUsersAndGrantData(sql.NewEmptyContext(), editor, stored.Grants); err != nil {
		return fmt.Errorf("%w: accounts: %w", codec.ErrCorrupt, err)
	}
	return nil
}

// EditGrants locks the accounts and returns a copy of the grant tables whose
// Persist stores them in the statement's transaction.
func (a *Access) EditGrants(ctx context.Context) (*mysql_db.MySQLDb, error) {
	if err := a.claim(ctx, schema.KeyOf[*schema.Accounts]("", ""), lock.X); err != nil {
		return nil, err
	}
	grants, persister := newGrants(), &grantPersister{access: a}
	grants.SetPersister(persister)
	stored, ok := schema.Find[*schema.Accounts](a.schema, "", "")
	if !ok {
		return grants, nil
	}
	if persister.revision = stored.Revision; lacksDefiners(a.schema) {
		if persister.inherited = stored.Inherited; stored.Inherited == nil {
			persister.inherited = stored.Grants
		}
	}
	return grants, loadGrants(grants, stored)
}

type grantPersister struct {
	access    *Access
	revision  uint64
	inherited []byte
}

func (p *grantPersister) Persist(ctx *sql.Context, data []byte) error {
	p.revision++
	return p.access.put(ctx, &schema.Accounts{Revision: p.revision, Grants: bytes.Clone(data), Inherited: p.inherited})
}

// serialForm is how an account's attributes hold its serial. Every release keeps those as they are.
const serialForm = `{"serial": %d}`

// SerialOf returns the number that tells an account from its earlier namesakes. Root and older accounts have 0.
func SerialOf(user *mysql_db.User) (serial uint64) {
	if user.Attributes != nil {
		_, _ = fmt.Sscanf(*user.Attributes, serialForm, &serial) // other attributes have none
	}
	return serial
}

// Number gives a new account its serial. The statement must have called EditGrants.
func (a *Access) Number(user *mysql_db.User) {
	if stored, ok := schema.Find[*schema.Accounts](a.schema, "", ""); ok {
		user.Attributes = new(fmt.Sprintf(serialForm, stored.Revision))
	}
}
