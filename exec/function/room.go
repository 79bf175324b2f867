package function

import (
	"context"

	"github.com/cqsql/cqsql/internal/budget"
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
	if size <= a.granted {
		return true
	}
	if !a.check(CheckResult(a.ctx, a.of.FunctionName(), size)) || !a.alive() {
		return false
	}
	a.granted = min(size+size/8, maxResult(a.ctx)) // a result that grows need not ask at each step
	wanted, missing := holding{budget.Of(a.ctx), a.granted}, a.granted
	if held := a.of.held.Load(); held != nil && held.budget == wanted.budget {
		missing -= held.size
	}
	if missing > 0 && a.check(wanted.budget.Reserve(missing)) {
		a.of.held.Store(new(wanted))
	}
	return !a.stopped()
}

// CheckResult refuses a result of more than max_allowed_packet.
func CheckResult(ctx context.Context, function string, size int64) error {
	if limit := maxResult(ctx); size > limit {
		return sqlerr.New(sqlerr.ResultTooLarge, "Result of %s() was larger than max_allowed_packet (%d)", function, limit)
	}
	return nil
}

func maxResult(ctx context.Context) int64 {
	const outsideStatements = 64 << 20
	if host, ok := hostOf(ctx); ok {
		return int64(host.MaxPacket())
	}
	return outsideStatements
}
