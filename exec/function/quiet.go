package function

import "github.com/dolthub/go-mysql-server/sql"

// Quiet returns a context in which warnings are dropped.
func Quiet(ctx *sql.Context) *sql.Context { return WithWarnings(ctx, func(*sql.Warning) {}) }

// WithWarnings returns a context whose warnings go to warn, and not to its session.
func WithWarnings(ctx *sql.Context, warn func(*sql.Warning)) *sql.Context {
	copied := *ctx
	copied.Session = diverted{ctx.Session, warn}
	return &copied
}

type diverted struct {
	sql.Session
	warn func(*sql.Warning)
}

func (d diverted) Warn(warning *sql.Warning) { d.warn(warning) }
