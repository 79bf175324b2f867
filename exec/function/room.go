package function

import (
	"github.com/cqsql/cqsql/exec/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const (
	// smallResult is a size in bytes that needs no accounting. It is max_allowed_packet's least value.
	smallResult = 1024
	// stride is how many steps a long loop takes between looks for a kill.
	stride = 1 << 14
)

// holding is what a call has reserved for its largest result in one statement.
type holding struct {
	budget *budget.Budget
	size   int64
}

// room reports whether the call may make a result of that many bytes, and
// fails it if not. The engine enforces no limit at all.
//
// One result of each call counts against the query's memory, so that a
// statement of many large ones is bounded too.
func (a *operands) room(size int64) bool {
	if size <= smallResult || a.stopped() {
		return !a.stopped()
	}
	if limit := a.maxResult(); size > limit {
		a.fail(sqlerr.ResultTooLarge, "Result of %s() was larger than max_allowed_packet (%d)", a.of.FunctionName(), limit)
	}
	if !a.alive() {
		return false
	}
	wanted := holding{budget.Of(a.ctx), size}
	if held := a.of.held.Load(); held != nil && held.budget == wanted.budget {
		size -= held.size
	}
	if size > 0 && a.check(wanted.budget.Reserve(size)) {
		a.of.held.Store(new(wanted))
	}
	return !a.stopped()
}

func (a *operands) maxResult() int64 {
	const outsideStatements = 64 << 20
	if host, ok := hostOf(a.ctx); ok {
		return int64(host.MaxPacket())
	}
	return outsideStatements
}
