package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// aggregation is a Group of one table's rows, with all its expressions in terms of that table's columns.
type aggregation struct {
	*Group
	ctx        *sql.Context
	scan       *Scan
	conditions []sql.Expression
	keys       []sql.Expression
	arguments  [][]sql.Expression // of each aggregate
}

// aggregationOf returns nil for any other Group.
func aggregationOf(ctx *sql.Context, n *Group) *aggregation {
	a := &aggregation{Group: n, ctx: ctx, keys: Expressions(Among(n.Keys, SetOf(n.Keys...)))}
	for _, call := range n.Aggregates {
		a.arguments = append(a.arguments, Expressions(call.Inputs))
	}
	for input := n.Input; a.scan == nil; {
		switch step := input.(type) {
		case *Filter:
			a.conditions, input = append(a.conditions, step.Conditions...), step.Input
		case *Compute:
			if input = step.Input; !a.inline(step) {
				return nil
			}
		case *Scan:
			a.conditions, a.scan = append(a.conditions, step.Filter...), step
		default:
			return nil
		}
	}
	if n.Level != nil || a.scan.Temporary || a.scan.Locks != nil || a.scan.Edges != nil || !areSettled(a.conditions, a.scan) || !areSettled(a.keys, a.scan) {
		return nil
	}
	return a
}

func (a *aggregation) inline(n *Compute) (ok bool) {
	for _, list := range append([][]sql.Expression{a.conditions, a.keys}, a.arguments...) {
		for i := range list {
			var err error
			list[i], err = Replace(a.ctx, list[i], func(e sql.Expression) sql.Expression {
				if c, ok := e.(*Column); ok && indexOf(n.Columns, c) >= 0 {
					return n.Values[indexOf(n.Columns, c)]
				}
				return nil
			})
			if err != nil {
				return false
			}
		}
	}
	return !slices.ContainsFunc(n.Values, IsVolatile)
}

// areSettled reports whether some expressions have one value for each row of a table, all through a statement.
func areSettled(all []sql.Expression, n *Scan) bool {
	return Reads(all...).SubsetOf(SetOf(n.Columns...)) && !slices.ContainsFunc(all, func(e sql.Expression) bool { return IsVolatile(e) || !IsShareable(e) })
}

// fingerprint is the same for expressions that give the same for a row, in any session and at any time. It is empty if e may give anything else later.
func (a *aggregation) fingerprint(e sql.Expression) string {
	isAmbient := func(e sql.Expression) bool { f, ok := e.(sql.FunctionExpression); return ok && function.IsAmbient(f) }
	if !areSettled([]sql.Expression{e}, a.scan) || Contains(e, isAmbient) {
		return ""
	}
	plain, err := Replace(a.ctx, e, func(e sql.Expression) sql.Expression {
		switch e := e.(type) {
		case *Column:
			named := *e
			named.Name = fmt.Sprint("#", a.scan.Table.Columns[a.scan.positionOf(e)].ID)
			return &named
		case *Parameter:
			return e.Given
		}
		return nil
	})
	if err != nil {
		return ""
	}
	parts, goesByTime := []string{plain.String()}, false
	Contains(plain, func(part sql.Expression) bool {
		parts = append(parts, a.typeText(part))
		f, isCall := part.(sql.FunctionExpression)
		goesByTime = goesByTime || isCall && strings.Contains(f.FunctionName(), "unix") || isTemporal(a.ctx, part)
		return false
	})
	if _, isColumn := e.(*Column); goesByTime && !isColumn {
		parts = append(parts, timeSettings(a.ctx))
	}
	return strings.Join(parts, "; ")
}

func isTemporal(ctx *sql.Context, e sql.Expression) bool {
	_, isInterval := e.(*expression.Interval)
	if f, isCall := e.(sql.FunctionExpression); isCall && strings.Contains(f.FunctionName(), "week") {
		return true
	}
	return isInterval || types.IsTime(e.Type(ctx))
}

// typeText leaves out a literal's collation, which is its session's. What uses that shows it, if it matters.
func (a *aggregation) typeText(e sql.Expression) string {
	var t sql.Type
	switch e := e.(type) {
	case *expression.Literal:
		return e.Typ.Type().String()
	case *expression.Interval:
		return e.Unit
	case *function.Comparison:
		t = e.As
	case *function.In:
		t = e.As
	default:
		t = e.Type(a.ctx)
	}
	if text, ok := t.(sql.TypeWithCollation); ok {
		return t.String() + " " + text.Collation().Name()
	}
	return t.String()
}

func timeSettings(ctx *sql.Context) string {
	mode, zone := sql.LoadSqlMode(ctx), wallclock.ZoneOf(ctx).Location().String()
	weeks, _ := ctx.GetSessionVariable(ctx, "default_week_format") // which every session has
	return fmt.Sprint(strings.Replace(zone, "+00:00", "UTC", 1), " ", calendar.ZoneRules(), " ", weeks,
		mode.ModeEnabled("ALLOW_INVALID_DATES"), mode.ModeEnabled("NO_ZERO_DATE"), mode.ModeEnabled("NO_ZERO_IN_DATE"))
}

// stateOf returns the fingerprint of what an aggregate, as one of some family, saves.
func (a *aggregation) stateOf(call int, family string) string {
	var parts []string
	for _, e := range a.arguments[call] {
		if c, ok := e.(*Column); !ok || !c.Solid || family != aggregate.CountFamily {
			parts = append(parts, a.fingerprint(e))
		}
	}
	if family == "" || a.Aggregates[call].Distinct > 0 || slices.Contains(parts, "") {
		return ""
	}
	return family + "(" + strings.Join(parts, " | ") + ")"
}
