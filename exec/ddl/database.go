package ddl

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/tso"
)

// createDatabase and dropDatabase may wait for locks, which the engine would do holding a mutex that all statements need.
func (st run) createDatabase(provider sql.CollatedDatabaseProvider, n *plan.CreateDB) (sql.Node, error) {
	if n.Catalog.HasDatabase(st.ctx, n.DbName) {
		if !n.IfNotExists {
			return nil, sql.ErrDatabaseExists.New(n.DbName)
		}
		st.Note(sqlerr.DatabaseExists, "Can't create database '%s'; database exists", n.DbName)
		return Done(1), nil
	}
	collation := n.Collation
	if collation == sql.Collation_Unspecified {
		collation = sql.Collation_Default
	}
	return Done(1), provider.CreateCollatedDatabase(st.ctx, n.DbName, collation)
}

func (st run) dropDatabase(provider sql.CollatedDatabaseProvider, n *plan.DropDB) (sql.Node, error) {
	if !n.Catalog.HasDatabase(st.ctx, n.DbName) {
		missing := sqlerr.New(sqlerr.NoDatabaseToDrop, "Can't drop database '%s'; database doesn't exist", n.DbName)
		if !n.IfExists {
			return nil, missing
		}
		st.Note(missing.Code, "%s", missing.Message)
		return Done(0), nil
	}
	if err := provider.DropDatabase(st.ctx, n.DbName); err != nil {
		return nil, err
	}
	st.leaveOnCommit(n.DbName)
	return Done(1), nil
}

// leaveOnCommit leaves the session with no current database if that is the one dropped.
func (st run) leaveOnCommit(database string) {
	st.access.Statement.AfterCommit(func(tso.TSO) {
		if strings.EqualFold(st.ctx.GetCurrentDatabase(), database) {
			st.ctx.SetCurrentDatabase("")
		}
	})
}

func (st run) hasDatabase(name string) bool {
	_, err := st.access.DatabaseCollation(st.ctx, name)
	return err == nil
}
