package exec

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// holdings count what a client keeps from one statement to the next. Together
// that may be as much as one query, and it is a part of what all queries share.
type holdings struct {
	memory *budget.Budget // made on demand
	sizes  map[holding]int64
}

// holding is a user variable or a prepared statement.
type holding struct {
	variable string
	prepared *Prepared
}

// hold makes size the bytes of a holding. Zero ends it, and cannot fail.
func (s *Session) hold(h holding, size int64) error {
	if s.login.Client == nil {
		return nil
	}
	held := &s.holdings
	if held.memory == nil {
		held.memory, held.sizes = s.engine.memory.NewBudget(math.MaxInt64), map[holding]int64{}
	}
	switch more, limit := size-held.sizes[h], s.engine.limits.QueryMemory.Load(); {
	case more <= 0:
		held.memory.Release(-more)
	case held.memory.Used()+more > limit:
		return sqlerr.New(sqlerr.MemoryLimit,
			"The session's variables and prepared statements need more than %d MiB of memory: see query_memory_limit (--query-memory-limit)", limit>>20)
	default:
		if err := held.memory.Reserve(more); err != nil {
			return err
		}
	}
	if held.sizes[h] = size; size == 0 {
		delete(held.sizes, h)
	}
	return nil
}

func (h *holdings) release() {
	h.memory.Close()
	*h = holdings{}
}

// SetUserVariable sets @name, if the session has room for the value.
func (s *Session) SetUserVariable(ctx *sql.Context, name string, value coltype.Value, t sql.Type) error {
	const overhead, longestName = 200, 64
	if len(name) > longestName*utf8.UTFMax {
		return sqlerr.New(sqlerr.NameTooLong, "User variable name '%.64s' is too long", name)
	}
	if err := s.hold(holding{variable: strings.ToLower(name)}, overhead+2*int64(len(name))+budget.ValueSize(value)); err != nil {
		return err
	}
	if text, ok := t.(sql.StringType); ok && text.Collation() == sql.Collation_Default { // which the engine gives any text
		t = types.CreateLongText(s.GetCollation())
	}
	return s.BaseSession.SetUserVariable(ctx, name, value, t)
}

// Keep counts the statement against its session's memory, until Close.
func (p *Prepared) Keep() error {
	const overhead, treePerByte = 1 << 10, 16
	text := int64(len(p.stmt.Text))
	return p.session.hold(holding{prepared: p}, overhead+text+min(treePerByte*text, p.stmt.Extent.Bytes))
}

// Close ends what Keep began. It does nothing to a nil Prepared.
func (p *Prepared) Close() {
	if p != nil {
		_ = p.session.hold(holding{prepared: p}, 0) // giving back cannot fail
	}
}

// MemoryHeld returns the bytes that queries, transactions and sessions hold.
func (e *Engine) MemoryHeld() int64 { return e.memory.Used() }
