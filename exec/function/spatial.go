package function

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	builtin "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// maxShape bounds an argument of the engine's spatial functions. They recurse,
// or take the square of its size, and a kill does not stop them.
const maxShape = 32 << 10

// spatialFunctions returns the engine's, with their arguments kept within maxShape.
func spatialFunctions() (functions []sql.Function) {
	for _, f := range builtin.BuiltIns {
		name := f.FunctionName()
		if !strings.HasPrefix(name, "st_") && name != "geometrycollection" && name != "geomcollection" {
			continue
		}
		functions = append(functions, sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
			bounded := make([]sql.Expression, len(args))
			for i, arg := range args {
				bounded[i] = &smallShape{arg}
			}
			return f.NewInstance(ctx, bounded)
		}})
	}
	return functions
}

type smallShape struct{ sql.Expression }

func (s *smallShape) Children() []sql.Expression { return []sql.Expression{s.Expression} }

func (*smallShape) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &smallShape{children[0]}, nil
}

func (s *smallShape) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	v, err := s.Expression.Eval(ctx, row)
	var size int
	switch v := v.(type) {
	case string:
		size = len(v)
	case []byte:
		size = len(v)
	case types.GeometryValue:
		size = len(v.Serialize())
	case types.JSONDocument:
		text, _ := types.MarshallJson(ctx, v) // else the function says what is wrong with it
		size = len(text)
	}
	if size > maxShape {
		return nil, sqlerr.New(sqlerr.WrongArguments, "An argument of a spatial function can have at most %d bytes", maxShape)
	}
	return v, err
}
