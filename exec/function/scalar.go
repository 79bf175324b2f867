package function

import (
	"math"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// many is the maxArgs of a function that takes any number.
const many = math.MaxInt

// definition is one row of a table of scalar functions.
type definition struct {
	name             string
	minArgs, maxArgs int
	bind             binder
	traits           trait
	// spell writes a call as SQL, if that is not name(arguments).
	spell func(args []string) string
}

// binder chooses a call's result type and its code, once its arguments are known.
type binder func(s *signature) (sql.Type, evaluator)

// evaluator computes a result. That is dropped if an operand turns out NULL or fails.
type evaluator func(a *operands) Value

type trait uint8

const (
	neverNull    trait = 1 << iota
	nullIfArgIs        // and for no other reason
	nullIfAllAre       // of the arguments
	ambient            // see IsAmbient
	varying            // see Varies
)

// scalars returns a table's functions as the engine looks them up.
func scalars(table []definition) []sql.Function {
	functions := make([]sql.Function, len(table))
	for i := range table {
		d := &table[i]
		functions[i] = define(d.name, d.minArgs, d.maxArgs, func(ctx *sql.Context, c call) (sql.Expression, error) {
			return d.apply(ctx, c.args...)
		})
	}
	return functions
}

// returns binds a function whose type does not depend on its arguments.
func returns(t sql.Type, eval evaluator) binder {
	return func(*signature) (sql.Type, evaluator) { return t, eval }
}

// returnsText binds a function that gives at most so many characters.
func returnsText(length int64, eval evaluator) binder {
	return func(s *signature) (sql.Type, evaluator) { return s.textType(length), eval }
}

// scalar is a call of a function from one of the tables. It is safe for concurrent use.
type scalar struct {
	call
	def          *definition
	argTypes     []sql.Type
	coercibility byte
	typ          sql.Type
	eval         evaluator
	held         atomic.Pointer[holding]
}

var _ sql.CollationCoercible = (*scalar)(nil)

func (d *definition) apply(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
	s := &scalar{call: call{d.name, args}, def: d, typ: types.Null}
	if s.Resolved() {
		sig := newSignature(ctx, s.call)
		if s.typ, s.eval = d.bind(sig); sig.err != nil {
			return nil, sig.err
		}
		s.argTypes, s.coercibility = sig.types, sig.coercibility
	}
	return s.outer(), nil
}

func (s *scalar) outer() sql.Expression {
	if s.def.traits&varying != 0 {
		return volatile{s}
	}
	return s
}

func (s *scalar) Type(*sql.Context) sql.Type { return s.typ }

// Resolved does not walk the arguments of a call that is bound.
func (s *scalar) Resolved() bool { return s.eval != nil || s.call.Resolved() }

func (s *scalar) WithChildren(ctx *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	if len(s.args) == 0 || slices.EqualFunc(children, s.args, isSame) {
		return s.outer(), nil
	}
	return s.def.apply(ctx, children...)
}

func isSame(x, y sql.Expression) bool { return reflect.TypeOf(x).Kind() == reflect.Pointer && x == y }

func (s *scalar) String() string {
	if s.def.spell == nil {
		return s.call.String()
	}
	return s.def.spell(s.spelledArgs())
}

func (s *scalar) IsNullable(ctx *sql.Context) bool {
	if s.def.traits&(nullIfArgIs|nullIfAllAre) == 0 {
		return s.def.traits&neverNull == 0
	}
	decisive := s.def.traits&nullIfArgIs != 0
	for _, arg := range s.args {
		if arg.IsNullable(ctx) == decisive {
			return decisive
		}
	}
	return !decisive
}

func (s *scalar) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	if text, ok := s.typ.(sql.StringType); ok {
		return text.Collation(), s.coercibility
	}
	return s.typ.CollationCoercibility(ctx)
}

func (s *scalar) Eval(ctx *sql.Context, row sql.Row) (Value, error) {
	a := operands{ctx: ctx, row: row, of: s}
	v := s.eval(&a)
	if a.stopped() {
		return nil, a.err
	}
	switch v := v.(type) {
	case *apd.Decimal:
		if t, ok := s.typ.(sql.DecimalType); ok {
			return rescale(v, int64(t.Scale()), apd.RoundHalfUp), nil
		}
	case string:
		if charactersOf(s.typ) {
			return []byte(v), nil
		}
	}
	return v, nil
}

// volatile is a call that the engine must neither cache nor defer.
type volatile struct{ *scalar }

func (volatile) IsNonDeterministic() bool { return true }
