package parse

import (
	"cmp"
	"context"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// Extent is how large a statement is once each use of a CTE is written out.
type Extent struct {
	Depth int
	Bytes int64 // about what its tree and its plan take
}

// What the parts of a statement take, in bytes.
const (
	literalSize = 140
	nodeSize    = 400
	tableSize   = 4 << 10
	selectSize  = 8 << 10
	hugeSize    = 1 << 50 // sums stop here, short of overflow
)

const (
	// DeepestNesting bounds max_nesting_depth by what fits in a goroutine's stack.
	DeepestNesting = 20_000
	// MaxTables is the most in one join, as in MySQL.
	MaxTables = 61
	// maxColumns is MySQL's too.
	maxColumns = 4096
	// checkpointStride is how many literals the planner may bind between two looks for a kill.
	checkpointStride = 1 << 10
	// tallest is how many operations may be nested without a Boundary.
	tallest = 12
	// longestNumber is far more digits than any type holds. Reading them takes their number squared.
	longestNumber = 1 << 10
)

// ErrTooManyTables is the error for a join of more than MaxTables.
var ErrTooManyTables = sqlerr.New(sqlerr.TooManyTables, "Too many tables: a join can have at most %d", MaxTables)

// ErrTooDeep returns the error for a statement that nests more deeply than it may.
func ErrTooDeep(maxDepth int) error {
	return sqlerr.New(sqlerr.TooDeep, "The statement nests too deeply: max_nesting_depth (--max-nesting-depth) is %d", maxDepth)
}

// measurer finds a tree's extent, and on the way readies it for the planner: it
// balances long chains and adds checkpoints to long lists.
type measurer struct {
	ctx      context.Context
	maxDepth int
	visit    Visitor
	err      error

	extent   Extent      // of all that has been visited under parent, with depth from the root
	parent   ast.SQLNode // of the node being visited
	depth    int
	tables   int // in the innermost SELECT
	literals int
	height   int              // of the tallest operation under parent, down to a Boundary
	aliases  map[string]int64 // the bytes of the innermost SELECT's named expressions
	ctes     map[string]Extent
	ordered  ast.SQLNode // the body of a recursive CTE, whose order the planner goes by
}

func (s *Statement) measure(ctx context.Context, maxDepth int) error {
	m := &measurer{ctx: ctx, maxDepth: maxDepth}
	m.visit = m.node
	if replacement, ok := m.node(s.AST).(ast.Statement); ok {
		s.AST = replacement
	}
	s.Extent = m.extent
	return m.err
}

func (m *measurer) node(node ast.SQLNode) ast.SQLNode {
	if m.err != nil {
		return nil
	}
	switch n := node.(type) {
	case *ast.SQLVal:
		if len(n.Val) > longestNumber && (n.Type == ast.IntVal || n.Type == ast.FloatVal) {
			m.err = sqlerr.New(sqlerr.ValueOutOfRange, "A number can have at most %d digits", longestNumber)
		}
		return m.literal(n, len(n.Val))
	case *ast.ColName:
		if m.extent.Bytes += literalSize; m.aliases != nil && n.Qualifier.IsEmpty() {
			m.add(Extent{Bytes: m.aliases[n.Name.Lowered()]})
		}
	case *ast.AliasedExpr:
		m.aliased(n)
	case *ast.BinaryExpr, *ast.UnaryExpr, *ast.FuncExpr, *ast.CaseExpr:
		return m.operation(n)
	case ast.ValTuple:
		m.descend(node, literalSize)
	case *ast.TableSpec:
		m.limitColumns(len(n.Columns))
		m.descend(n, tableSize)
	case *ast.NullVal:
		return m.literal(n, 0)
	case ast.TableName:
		if _, isRead := m.parent.(*ast.AliasedTableExpr); isRead && n.DbQualifier.IsEmpty() {
			m.add(m.ctes[strings.ToLower(n.Name.String())])
		}
	case *ast.With:
		m.with(n)
	case *ast.Select:
		m.selection(n)
	case *ast.AliasedTableExpr, *ast.JSONTableExpr:
		if m.tables++; m.tables > MaxTables {
			m.err = ErrTooManyTables
		}
		m.descend(node, tableSize)
	case *ast.RangeCond:
		m.between(n)
	case *ast.AndExpr, *ast.OrExpr, *ast.SetOp:
		return m.chain(node)
	case *ast.Insert, *ast.Update, *ast.Delete:
		m.tables = 0
		m.descend(node, tableSize)
	default:
		m.descend(node, nodeSize)
	}
	return nil
}

func (m *measurer) chain(node ast.SQLNode) (replacement ast.SQLNode) {
	if node != m.ordered {
		replacement = balance(node, m.parent)
	}
	m.descend(cmp.Or(replacement, node), nodeSize)
	return replacement
}

func (m *measurer) descend(node ast.SQLNode, size int64) {
	parent := m.parent
	m.parent = node
	m.depth++
	m.add(Extent{Bytes: size})
	if m.err = cmp.Or(m.err, checkGeometry(node)); m.err == nil {
		EachChild(node, m.visit)
	}
	m.depth--
	m.parent = parent
}

// add counts a part at the present depth.
func (m *measurer) add(part Extent) {
	m.extent.Bytes = min(m.extent.Bytes+part.Bytes, hugeSize)
	if m.extent.Depth = max(m.extent.Depth, m.depth+part.Depth); m.extent.Depth > m.maxDepth {
		m.err = ErrTooDeep(m.maxDepth)
	}
}

func (m *measurer) literal(literal ast.Expr, length int) ast.SQLNode {
	m.extent.Bytes += literalSize + 2*int64(length)
	switch m.parent.(type) {
	case ast.ValTuple, *ast.ComparisonExpr, *ast.When:
		if m.literals++; m.literals%checkpointStride == 0 {
			m.err = cmp.Or(m.err, m.ctx.Err())
			return checkpoint{expression: literal}.node()
		}
	}
	return nil
}

func (m *measurer) selection(n *ast.Select) {
	m.limitColumns(max(len(n.SelectExprs), len(n.GroupBy), len(n.OrderBy)))
	tables, aliases := m.tables, m.aliases
	m.tables, m.aliases = 0, nil
	m.descend(n, selectSize)
	m.tables, m.aliases = tables, aliases
}

func (m *measurer) limitColumns(columns int) {
	if columns > maxColumns {
		m.err = sqlerr.New(sqlerr.TooManyColumns, "Too many columns: a table or a SELECT can have at most %d", maxColumns)
	}
}

// aliased notes a named expression, which the planner writes out wherever a later one uses the name.
func (m *measurer) aliased(n *ast.AliasedExpr) {
	before := m.extent.Bytes
	m.descend(n, nodeSize)
	if size := m.extent.Bytes - before; size > nodeSize+literalSize && !n.As.IsEmpty() {
		if m.aliases == nil {
			m.aliases = map[string]int64{}
		}
		m.aliases[n.As.Lowered()] = size
	}
}

// operation puts a Boundary around an expression that has grown tall.
func (m *measurer) operation(node ast.SQLNode) (replacement ast.SQLNode) {
	beside := m.height
	m.height = 0
	m.descend(node, nodeSize)
	if choice, ok := node.(*ast.CaseExpr); ok && choice.Expr != nil {
		m.height += tallest / 3 // its operand is evaluated for each WHEN
	}
	if e, ok := node.(ast.Expr); ok && m.height >= tallest {
		replacement, m.height = checkpoint{expression: e, isBoundary: true}.node(), 0
	} else {
		m.height++
	}
	m.height = max(m.height, beside)
	return replacement
}

func (m *measurer) with(n *ast.With) {
	if m.ctes == nil {
		m.ctes = map[string]Extent{}
	}
	for _, cte := range n.Ctes {
		if body, ok := cte.Expr.(*ast.Subquery); ok && n.Recursive {
			m.ordered = body.Select
		}
		outer := m.extent
		m.extent = Extent{}
		m.node(cte.Expr)
		own := Extent{Depth: m.extent.Depth - m.depth, Bytes: m.extent.Bytes}
		name := strings.ToLower(cte.As.String())
		shadowed := m.ctes[name] // which is still meant outside this WITH
		m.ctes[name], m.extent = Extent{max(own.Depth, shadowed.Depth), max(own.Bytes, shadowed.Bytes)}, outer
		m.add(own)
	}
}

// between counts its first operand twice, as the planner makes two comparisons of it.
func (m *measurer) between(n *ast.RangeCond) {
	before := m.extent.Bytes
	left, bounds := ast.ValTuple{n.Left}, ast.ValTuple{n.From, n.To}
	m.descend(left, 0)
	m.add(Extent{Bytes: m.extent.Bytes - before})
	m.descend(bounds, nodeSize)
	n.Left, n.From, n.To = left[0], bounds[0], bounds[1]
}
