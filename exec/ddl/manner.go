package ddl

import (
	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

const wrongUsage sqlerr.Code = 1221

// MannerOf returns what a statement demands with ALGORITHM, LOCK and FORCE.
func MannerOf(stmt *parse.Statement, mode syntax.Mode, isTemporary bool) (catalog.Manner, error) {
	algorithm, lock, forces := stmt.Manner(mode)
	m := catalog.Manner{Instant: algorithm == "INSTANT", Copy: algorithm == "COPY" || forces, NoLock: lock == "NONE", Shared: lock == "SHARED", Exclusive: lock == "EXCLUSIVE"}
	switch {
	case m.Instant && (m.NoLock || m.Shared || m.Exclusive):
		return m, sqlerr.New(wrongUsage, "Incorrect usage of ALGORITHM=INSTANT and LOCK=NONE/SHARED/EXCLUSIVE")
	case m.Instant && isTemporary:
		return m, sqlerr.New(sqlerr.AlterNotOnline, "ALGORITHM=INSTANT is not supported for a temporary table. Leave it out.")
	}
	return m, nil
}
