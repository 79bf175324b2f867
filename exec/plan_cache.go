package exec

import (
	"reflect"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/run"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// mostKept bounds each thing that a session remembers. When it has more, it starts again.
const mostKept = 256

// keep adds to such a map.
func keep[K comparable, V any](all *map[K]V, key K, value V) {
	if *all == nil || len(*all) >= mostKept {
		*all = map[K]V{}
	}
	(*all)[key] = value
}

// planCache is what a session remembers, so that a statement which comes again is neither parsed nor planned.
type planCache struct {
	shapes  map[shapeKey]*shaped
	plans   map[*parse.Statement]*keptPlan
	rules   map[*schema.Table]keptRules
	changes int // of the variables that a basis does not have itself
	reused  int // for SHOW STATUS
}

// basis is all that binding depends on, beside the definitions.
type basis struct {
	acting            *account.Authority
	zone              *wallclock.Zone
	grants            uint64
	database, sqlMode string
	changes, maxDepth int
}

func (s *Session) basis() basis {
	return basis{s.acting, s.zone, s.engine.Catalog.Accounts().Revision(), s.GetCurrentDatabase(), s.sqlMode, s.cache.changes, int(s.engine.limits.NestingDepth.Load())}
}

type keptPlan struct {
	*run.Program
	basis
	temporary, stored *schema.Schema // the second is nil if it names no table
	args              []sql.Expression
	runs              int
}

// planOf returns the program of a query or a change of rows: the one that it had last time, if that still holds.
func (st *Statement) planOf(stmt *parse.Statement, args []sql.Expression, fed bool) (*run.Program, error) {
	const largestTree, largestArgs = 256 << 10, 16 << 10
	s := st.session
	if kept := s.cache.plans[stmt]; kept != nil && st.stillHolds(kept, args) {
		s.cache.reused++
		return kept.Program, nil
	}
	warnings := s.warnings
	p, err := st.optimize(st.bind(stmt, st.withSelectLimit(stmt.AST), bind.Options{Args: args, Fed: fed, Internal: stmt.Tableless}))
	if err != nil || !stmt.Recurs {
		return p, err
	}
	if delete(s.cache.plans, stmt); !p.Fleeting && s.warnings == warnings && stmt.Extent.Bytes < largestTree && budget.RowSize(valuesOf(args)) < largestArgs {
		kept := &keptPlan{Program: p, basis: s.basis(), args: slices.Clone(args)}
		if kept.temporary, kept.stored = st.access.Definitions(); stmt.Tableless {
			kept.stored = nil
		}
		keep(&s.cache.plans, stmt, kept)
	}
	return p, nil
}

func (st *Statement) stillHolds(kept *keptPlan, args []sql.Expression) bool {
	if kept.stored != nil {
		if stored, _ := st.access.Schema(st.ctx); stored != kept.stored { // any error comes again when it is bound
			return false
		}
	}
	if temporary, _ := st.access.Definitions(); temporary != kept.temporary || kept.basis != st.session.basis() || kept.IsRunning() {
		return false
	}
	for i, arg := range args {
		now, isLiteral := arg.(*expression.Literal)
		then, _ := kept.args[i].(*expression.Literal)
		if !isLiteral || then == nil || !isSameType(now.Typ, then.Typ) || kept.Parameters[i].Pinned && !reflect.DeepEqual(now.Val, then.Val) {
			return false
		}
	}
	const checkEvery = 16
	kept.runs++
	return kept.runs%checkEvery != 0 || st.hasSizesOf(kept.Statement)
}

func isSameType(a, b sql.Type) bool {
	first, isText := a.(sql.TypeWithCollation)
	second, _ := b.(sql.TypeWithCollation)
	return a != nil && b != nil && a.Equals(b) && (!isText || second != nil && first.Collation() == second.Collation())
}

// hasSizesOf reports whether the tables of a plan are about as large as when it was chosen.
func (st *Statement) hasSizesOf(p *plan.Statement) bool {
	const few = 50
	for i, then := range p.Sizes {
		table, err := p.Sources[i].Open(st.access)
		if err != nil {
			return false
		}
		if rows, err := table.EstimatedRows(st.ctx); err != nil || float64(rows) > 2*then+few || then > 2*float64(rows)+few {
			return false
		}
	}
	return true
}

type keptRules struct {
	*plan.Rules
	basis
}

func (h planHost) Rules(table *catalog.Table) (*plan.Rules, error) {
	s := h.session
	if kept, ok := s.cache.rules[table.Definition()]; ok && kept.basis == s.basis() {
		return kept.Rules, nil
	}
	rules, err := bind.Rules(h, table)
	if err == nil && !rules.Fleeting {
		keep(&s.cache.rules, table.Definition(), keptRules{rules, s.basis()})
	}
	return rules, err
}
