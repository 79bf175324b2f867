package function

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Value is a value as the engine holds it; nil is NULL.
type Value = coltype.Value

// call is the part that all function expressions share: a name and arguments.
type call struct {
	name string
	args []sql.Expression
}

func (c call) FunctionName() string       { return strings.ToLower(c.name) }
func (c call) Description() string        { return c.name }
func (c call) Children() []sql.Expression { return c.args }

func (c call) Resolved() bool {
	for _, arg := range c.args {
		if !arg.Resolved() {
			return false
		}
	}
	return true
}

// String is SQL as MySQL writes it, as the text of a default or a check is stored and read again.
func (c call) String() string { return spelledAs(c.name)(c.spelledArgs()) }

func (c call) spelledArgs() []string {
	texts := make([]string, len(c.args))
	for i, arg := range c.args {
		texts[i] = arg.String()
	}
	return texts
}

func spelledAs(name string) func(args []string) string {
	if name != "NOW" { // by which the engine knows CURRENT_TIMESTAMP
		name = strings.ToLower(name)
	}
	return func(args []string) string { return name + "(" + strings.Join(args, ",") + ")" }
}

// define returns a function of minArgs to maxArgs arguments.
func define(name string, minArgs, maxArgs int, build func(ctx *sql.Context, c call) (sql.Expression, error)) sql.Function {
	return sql.FunctionN{Name: strings.ToLower(name), Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		if len(args) < minArgs || len(args) > maxArgs {
			return nil, sqlerr.New(sqlerr.ParameterCount, "Incorrect parameter count in the call to native function '%s'", name)
		}
		return build(ctx, call{name: name, args: args})
	}}
}

// Varies reports whether a function can give two answers, within one
// statement, for the same arguments, or does more than answer.
func Varies(f sql.FunctionExpression) bool {
	switch f.FunctionName() {
	case "random_bytes", "uuid", "uuid_short", "last_insert_id", "values":
		return true
	}
	_, varies := f.(volatile)
	return varies
}

// IsAmbient reports whether a function's answer depends on when or for whom its statement runs.
func IsAmbient(f sql.FunctionExpression) bool {
	s, ours := f.(*scalar)
	return ours && (s.def.traits&ambient != 0 || s.name == "UNIX_TIMESTAMP" && len(s.args) == 0)
}
