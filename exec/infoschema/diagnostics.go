package infoschema

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// diagnostics answers SHOW [COUNT(*)] WARNINGS or ERRORS, as kind says.
func diagnostics(show *ast.Show, kind string) listing {
	raised := func(r *reading) []*sql.Warning {
		return slices.DeleteFunc(r.ctx.Warnings(), func(w *sql.Warning) bool { return kind == "errors" && w.Level != "Error" })
	}
	if show.CountStar {
		count := func(r *reading) []uint64 { return []uint64{uint64(len(raised(r)))} }
		return listing{definition: define(kind, count, []field[uint64]{
			required("@@session."+strings.TrimSuffix(kind, "s")+"_count", types.Uint64, func(n uint64) uint64 { return n }),
		})}
	}
	return listing{limit: show.Limit, definition: define(kind, raised, []field[*sql.Warning]{
		required("Level", wordsType, func(w *sql.Warning) string { return w.Level }),
		required("Code", types.Uint32, func(w *sql.Warning) uint32 { return uint32(w.Code) }),
		required("Message", commentType, func(w *sql.Warning) string { return w.Message }),
	})}
}
