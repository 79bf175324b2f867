package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// common is a table that a WITH defines. It is bound where it is mentioned.
type common struct {
	*ast.CommonTableExpr
	scope       *scope // of its own query
	mayRecur    bool
	shared      *plan.Query // once it is known that all mentions can read the same rows
	sharedAs    []field
	recursion   *plan.Recursive // while a part of it that may read it is bound
	recursionAs []field
	isOpen      bool
	reads       int // of it in that part
}

func (b *binder) with(s *scope, with *ast.With) *scope {
	if with == nil {
		return s
	}
	var all []*common
	for _, definition := range with.Ctes {
		if slices.ContainsFunc(all, func(c *common) bool { return strings.EqualFold(c.As.String(), definition.As.String()) }) {
			b.fail(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", definition.As)
		}
		c := &common{CommonTableExpr: definition, mayRecur: with.Recursive, scope: &scope{outer: s, commons: slices.Clip(all)}}
		if all = append(all, c); with.Recursive {
			c.scope.commons = slices.Clip(all)
		}
	}
	return &scope{outer: s, commons: all, isStatement: s.isStatement, locking: s.locking}
}

func (s *scope) common(name ast.TableName) *common {
	for ; s != nil && name.DbQualifier.IsEmpty(); s = s.outer {
		if at := slices.IndexFunc(s.commons, func(c *common) bool { return strings.EqualFold(c.As.String(), name.Name.String()) }); at >= 0 {
			return s.commons[at]
		}
	}
	return nil
}

// mention returns the rows of a common table. One that only picks and joins rows is bound anew, so that it can use indexes.
func (b *binder) mention(c *common) relation {
	switch {
	case c.isOpen && c.recursion == nil:
		b.fail(recursionNeedsAnchor, "Recursive Common Table Expression '%s' should have one or more non-recursive query blocks followed by one or more recursive ones", c.As)
		return nothing()
	case c.isOpen:
		c.reads++
		r := b.copyOf(c.recursionAs)
		r.node = &plan.Working{Of: c.recursion, Columns: r.columns()}
		return r
	case c.shared == nil:
		r := b.define(c)
		if b.err != nil || !plan.Outer(r.node).Empty() || r.sources != nil && !plan.IsVolatileStep(r.node) {
			return r
		}
		c.shared, c.sharedAs = b.newQuery(r.node, r.columns()), r.fields
	}
	c.shared.Readers++
	r := b.copyOf(c.sharedAs)
	r.node = &plan.Stored{Of: c.shared, Columns: r.columns()}
	return r
}

// copyOf returns new columns that are like some others.
func (b *binder) copyOf(fields []field) (r relation) {
	for _, f := range fields {
		column := *f.Column
		column.ID, column.Name = b.nextID(), f.name
		f.Column = &column
		r.fields = append(r.fields, f)
	}
	return r
}

func (b *binder) define(c *common) (r relation) {
	c.isOpen = true
	defer func() { c.isOpen = false }()
	switch body := c.Expr.(type) {
	case *ast.Subquery:
		if !c.mayRecur || !names(body.Select, c) {
			return b.renamed(b.query(&scope{outer: c.scope}, body.Select), c.Columns)
		}
		return b.recursive(c, body.Select)
	case *ast.ValuesStatement:
		return b.renamed(b.values(c.scope, body.Rows), c.Columns)
	}
	return nothing()
}

// names reports whether a query mentions a common table.
func names(query ast.SQLNode, c *common) (found bool) {
	parse.EachTable(query, func(_ *ast.AliasedTableExpr, name ast.TableName, inner *ast.CommonTableExpr) {
		found = found || inner == nil && name.DbQualifier.IsEmpty() && strings.EqualFold(name.Name.String(), c.As.String())
	})
	return found
}

func (b *binder) recursive(c *common, body ast.SelectStatement) relation {
	for enclosed, ok := body.(*ast.ParenSelect); ok; enclosed, ok = body.(*ast.ParenSelect) {
		body = enclosed.Select
	}
	op, ok := body.(*ast.SetOp)
	if right, isSet := cmp.Or(op, &ast.SetOp{}).Right.(*ast.SetOp); isSet && names(right, c) && !strings.HasPrefix(right.Type, ast.UnionStr) {
		b.fail(recursionInDifference, "Recursive table reference in EXCEPT or INTERSECT operand is not allowed.")
	}
	if !ok || !strings.HasPrefix(op.Type, ast.UnionStr) {
		b.fail(recursionNeedsUnion, "Recursive Common Table Expression '%s' should contain a UNION", c.As)
		return nothing()
	}
	if len(op.OrderBy) > 0 {
		b.fail(sqlerr.NotSupported, "ORDER BY over UNION in recursive Common Table Expression is not supported")
	}
	s, node := b.with(c.scope, op.With), &plan.Recursive{Round: b.newColumn("round", null.Typ, true)}
	var steps []ast.SelectStatement
	anchor := body
	for link := op; link != nil && strings.HasPrefix(link.Type, ast.UnionStr) && names(link.Right, c); link, _ = anchor.(*ast.SetOp) {
		_, all := kindOf(link)
		steps, anchor, node.Distinct = slices.Insert(steps, 0, link.Right), link.Left, node.Distinct || !all
	}
	first := b.renamed(b.query(&scope{outer: s}, anchor), c.Columns)
	r := b.copyOf(first.fields)
	for i, f := range r.fields { // the first rows decide the types, but not how small the numbers stay
		if f.Nullable, f.Solid, f.Coercibility = true, false, implicitCoercibility; types.IsInteger(f.SQL) && !types.IsYear(f.SQL) && f.SQL != types.Uint64 {
			f.SQL = types.Int64
		} else if types.IsText(f.SQL) || types.IsDecimal(f.SQL) {
			f.SQL = widened(f.SQL)
		}
		r.fields[i].origin = plan.Origin{}
	}
	node.Columns = r.columns()
	b.addConverted(&node.Union, first)
	later := &plan.Union{Columns: b.copyOf(r.fields).columns()}
	c.recursion, c.recursionAs = node, r.fields
	for _, step := range steps {
		c.reads = 0
		part := b.query(&scope{outer: s}, step)
		b.checkRecursion(c, part.node)
		b.addConverted(later, part)
	}
	c.recursion, node.Inputs, node.From = nil, append(node.Inputs, later), append(node.From, later.Columns)
	r.node = b.limited(node, op.Limit, false)
	return r
}

// widened lets a text grow from round to round, and a decimal before its point.
func widened(t sql.Type) sql.Type {
	if decimal, ok := t.(sql.DecimalType); ok {
		return types.MustCreateDecimalType(types.DecimalTypeMaxPrecision, min(decimal.Scale(), types.DecimalTypeMaxScale))
	}
	return t.Promote()
}

// addConverted adds an input to a union whose types are settled.
func (b *binder) addConverted(union *plan.Union, r relation) {
	if len(r.fields) != len(union.Columns) {
		b.fail(sqlerr.SelectColumnCount, "The used SELECT statements have a different number of columns")
		return
	}
	var converted computation
	var from []*plan.Column
	for i, column := range r.columns() {
		if t := union.Columns[i].SQL; !column.SQL.Equals(t) {
			column = converted.column(b, b.must(function.Convert(b.ctx, column, t)), plan.ColumnSet{})
		}
		from = append(from, column)
	}
	union.Inputs, union.From = append(union.Inputs, converted.over(r.node)), append(union.From, from)
}

// checkRecursion refuses a part that could not be run on just the rows of the last round.
func (b *binder) checkRecursion(c *common, part plan.Node) {
	reads := func(root plan.Node) (count int) {
		plan.Walk(root, func(n plan.Node) {
			if working, ok := n.(*plan.Working); ok && working.Of == c.recursion {
				count++
			}
		})
		return count
	}
	if c.reads != 1 || reads(part) != 1 {
		b.fail(recursionMisplaced, "In recursive query block of Recursive Common Table Expression '%s', the recursive table must be referenced only once, and not in any subquery", c.As)
	}
	plan.Walk(part, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Group, *plan.Window:
			if group, ok := n.(*plan.Group); reads(n) > 0 && (!ok || len(group.Aggregates) > 0) {
				b.fail(recursionAggregates, "Recursive Common Table Expression '%s' can contain neither aggregation nor window functions in recursive query block", c.As)
			}
		case *plan.Join:
			if n.Kind == plan.Left && reads(n.Right) > 0 {
				b.fail(recursionOnOuterSide, "In recursive query block of Recursive Common Table Expression '%s', the recursive table must neither be in the right argument of a LEFT JOIN, nor be forced to be non-first with join order hints", c.As)
			}
		}
	})
}

// renamed gives the columns of a derived table the names that are listed for them, if any, and refuses two alike.
func (b *binder) renamed(r relation, names ast.Columns) relation {
	if len(names) > 0 && len(names) != len(r.fields) {
		b.fail(columnListCount, "In definition of view, derived table or common table expression, SELECT list and column names list have different column counts")
		return r
	}
	r.fields = slices.Clone(r.fields)
	seen := make(map[string]bool, len(r.fields))
	for i := range r.fields {
		if len(names) > 0 {
			r.fields[i].name = names[i].String()
		}
		name := strings.ToLower(r.fields[i].name)
		if seen[name] {
			b.fail(sqlerr.DuplicateColumn, "Duplicate column name '%s'", r.fields[i].name)
		}
		seen[name] = true
	}
	return r
}
