package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Rule is one of the ways in which a plan is made better, or a set of them.
type Rule uint32

// The rules.
const (
	InlineCommonTables Rule = 1 << iota
	JoinSubqueries
	FactorOr
	PushFilters
	InferEqualities
	UseIndexes
	UseIndexOrder
	UniteIndexes
	ReorderJoins
	HashJoins
	LookupJoins
	KeepInvariants
	TopN
	PruneColumns
	SkipChunks
	ScanInAnyOrder
	SeekSeries
	UseRollups
)

// RuleNames has the name of each, in order.
var RuleNames = []string{
	"inline_common_tables", "join_subqueries", "factor_or", "push_filters", "infer_equalities", "use_indexes", "use_index_order",
	"unite_indexes", "reorder_joins", "hash_joins", "lookup_joins", "keep_invariants", "top_n", "prune_columns",
	"skip_chunks", "scan_in_any_order", "seek_series", "use_rollups",
}

// RulesNamed reads a list of names with commas between them.
func RulesNamed(names string) (rules Rule, err error) {
	for name := range strings.FieldsFuncSeq(strings.ToLower(names), func(r rune) bool { return r == ',' || r == ' ' }) {
		at := slices.Index(RuleNames, name)
		if at < 0 {
			return 0, sqlerr.New(sqlerr.BadVariableValue, "The planner has no rule '%s': it has %s", name, strings.Join(RuleNames, ", "))
		}
		rules |= 1 << at
	}
	return rules, nil
}

// planner keeps its first error, after which what it makes is not used.
type planner struct {
	*Statement
	ctx       *sql.Context
	access    *catalog.Access
	without   Rule
	registers sql.Row // with the parameters
	origins   map[int]origin
	tables    map[*Scan]*facts
	repeats   bool // what is being planned runs many times
	sized     bool // the plan depends on the sizes of tables
	err       error
}

// Optimize chooses how to run a bound statement, which it changes.
func Optimize(ctx *sql.Context, access *catalog.Access, s *Statement, without Rule) error {
	p := &planner{Statement: s, ctx: ctx, access: access, without: without, registers: make(sql.Row, s.Registers), origins: map[int]origin{}, tables: map[*Scan]*facts{}}
	for _, parameter := range s.Parameters {
		p.registers[parameter.ID] = parameter.Given.Val
	}
	p.query(s.Query, want{})
	if s.Write != nil {
		p.subqueries(s.Write.Evaluated())
	}
	for i := 0; p.sized && i < len(s.Sources); i++ {
		s.Sizes = append(s.Sizes, p.factsOf(&Scan{Source: s.Sources[i]}).rows)
	}
	return cmp.Or(p.err, ctx.Err())
}

func (p *planner) may(rule Rule) bool { return p.without&rule == 0 }

// ok notes an error, and reports whether planning is to go on.
func (p *planner) ok(err error) bool {
	if p.err == nil {
		p.err = cmp.Or(err, p.ctx.Err())
	}
	return p.err == nil
}

func (p *planner) query(q *Query, w want) {
	if q.planned || !p.ok(nil) {
		return
	}
	defer func(outer bool) { p.repeats = outer }(p.repeats)
	q.planned, p.repeats = true, !q.Outer.Empty()
	q.Root = p.plan(p.push(p.rewrite(q.Root), nil), w)
	p.prune(q.Root, SetOf(q.Columns...))
	p.readChunks(q.Root, inOrder)
	Walk(q.Root, func(n Node) { p.subqueries(Evaluated(n)) })
}

func (p *planner) subqueries(in []sql.Expression) {
	eachSubquery(in, func(s *Subquery) { p.query(s.Query, want{rows: [...]float64{Scalar: 2, Exists: 1, Member: 0}[s.Kind]}) })
}

// rewrite applies, from the top down, the rules that come before filters are pushed.
func (p *planner) rewrite(n Node) Node {
	switch typed := n.(type) {
	case *Stored:
		if typed.Of.Readers == 1 && p.may(InlineCommonTables) {
			n = &Compute{Input: typed.Of.Root, Columns: typed.Columns, Values: Expressions(typed.Of.Columns)}
		}
	case *Filter:
		typed.Conditions = p.factored(typed.Conditions)
		n = p.joinSubqueries(typed)
	case *Join:
		typed.On = p.factored(typed.On)
	}
	if !p.ok(nil) {
		return n
	}
	return replaceInputs(n, p.rewrite)
}

// equality returns a condition as one of = that is false for NULL.
func equality(e sql.Expression) (*function.Comparison, bool) {
	c, ok := e.(*function.Comparison)
	return c, ok && c.Operator == coltype.Equal && !c.NullSafe
}
