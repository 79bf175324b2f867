package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// Explain returns the lines of a statement's plan. Unless it is nil, measured says what each step has done.
func Explain(s *Statement, measured func(Node) string) []string {
	x := &explainer{measured: measured, shown: map[*Query]bool{}}
	if s.Write == nil {
		x.step(s.Query.Root, 0)
		return x.lines
	}
	var names []string
	for _, target := range s.Write.Targets {
		names = append(names, target.Name)
	}
	x.add(0, [...]string{Inserts: "Insert into ", Replaces: "Replace into ", Updates: "Update ", Deletes: "Delete from "}[s.Write.Kind]+strings.Join(names, ", "))
	x.step(s.Query.Root, 1)
	x.subqueries(s.Write.Evaluated(), 1)
	return x.lines
}

type explainer struct {
	lines    []string
	measured func(Node) string
	shown    map[*Query]bool
}

func (x *explainer) add(depth int, text string) {
	x.lines = append(x.lines, strings.Repeat("    ", depth)+"-> "+text)
}

func (x *explainer) step(n Node, depth int) {
	const longest = 400
	if compute, ok := n.(*Compute); ok && len(compute.Values) == 0 {
		x.step(compute.Input, depth)
		return
	}
	text := describe(n)
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	if text += fmt.Sprintf("  (rows=%.0f)", max(n.Planned().Rows, 1)); x.measured != nil {
		text += " " + x.measured(n)
	}
	x.add(depth, text)
	for _, input := range Inputs(n) {
		x.step(input, depth+1)
	}
	if stored, ok := n.(*Stored); ok && !x.shown[stored.Of] {
		x.shown[stored.Of] = true
		x.step(stored.Of.Root, depth+1)
	}
	x.subqueries(Evaluated(n), depth+1)
}

func (x *explainer) subqueries(in []sql.Expression, depth int) {
	eachSubquery(in, func(s *Subquery) {
		if !x.shown[s.Query] {
			x.shown[s.Query] = true
			x.add(depth, fmt.Sprintf("Subquery %d, run %s", s.Number, map[bool]string{true: "once", false: "for each row"}[s.Outer.Empty() && !s.Volatile]))
			x.step(s.Root, depth+1)
		}
	})
}

func describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return describeScan(n)
	case *Join:
		return describeJoin(n)
	case *Group:
		return describeGroup(n)
	case *Foreign:
		return "Read " + n.Table.String()
	case *Values:
		return "Values"
	case *Filter:
		return "Filter: " + conjunction(n.Conditions)
	case *Compute:
		return "Compute: " + list(n.Values)
	case *Window:
		var names []string
		for _, call := range n.Calls {
			names = append(names, call.Name+"("+list(call.Inputs)+")")
		}
		return "Window: " + strings.Join(names, ", ") + unlessEmpty(" for each ", list(n.Partition))
	case *Sort:
		return map[bool]string{false: "Sort: ", true: "Top rows: "}[n.Top != nil] + list(n.Order)
	case *Limit:
		return "Limit: " + n.Count.String() + unlessEmpty(" after ", strings.TrimLeft(n.Offset.String(), "0"))
	case *Union:
		return "Union all"
	case *Recursive:
		return "Recursive union"
	case *Working:
		return "Read the last round"
	case *Repeat:
		return "Repeat: " + n.Times.String()
	case *Stored:
		return "Read rows that are computed once"
	}
	return describeSeries(n)
}

func describeSeries(n Node) string {
	switch n := n.(type) {
	case *Generated:
		return "Generate series: " + list(n.Series.Args)
	case *Nearest:
		return "As-of " + map[bool]string{true: "left "}[n.KeepsLeft] + "join: (" + list(n.LeftKeys) + ") with (" + list(n.RightKeys) + ")"
	case *RollupScan:
		return "RollupScan " + n.Summary.Query + unlessEmpty(": ", conjunction(n.Filter))
	case *Steps:
		return "Steps by " + n.Time.Name + unlessEmpty(" for each ", list(n.Series))
	case *Fill:
		return "Fill: " + n.Time.Name + unlessEmpty(" for each ", list(n.Series))
	}
	return "JSON table"
}

func (o Order) String() string { return o.Name + map[bool]string{true: " DESC"}[o.Descending] }

func unlessEmpty(before, text string) string {
	if text == "" {
		return ""
	}
	return before + text
}

func conjunction(conditions []sql.Expression) string {
	texts := make([]string, len(conditions))
	for i, condition := range conditions {
		texts[i] = condition.String()
	}
	return strings.Join(texts, " AND ")
}

func describeScan(n *Scan) string {
	text := "Scan " + n.Name
	if !strings.EqualFold(n.Alias, n.Name) {
		text += " as " + n.Alias
	}
	var keys []string
	for _, part := range n.Index.Parts {
		if len(n.Choices) > 0 && slices.ContainsFunc(n.Choices[0], func(t Term) bool { return t.Position == part.Position }) {
			keys = append(keys, n.Table.Columns[part.Position].Name)
		}
	}
	if len(keys) > 0 {
		text += " by index " + n.Index.Name + " (" + strings.Join(keys, ", ") + ")"
	} else if n.Index.Space != n.Primary.Space {
		text += " in the order of index " + n.Index.Name
	}
	if n.Edges != nil {
		text += ", seeking each series"
	}
	if n.Rollup != nil {
		text += ", for what the rollup lacks"
	}
	if n.Backward {
		text += ", backward"
	}
	if n.Locks != nil {
		text += ", locking"
	}
	return text + unlessEmpty(": ", conjunction(n.Filter))
}

func describeJoin(n *Join) string {
	kind := [...]string{Inner: "", Left: "left ", Full: "full ", Semi: "semi ", Anti: "anti "}[n.Kind] + "join"
	if n.Lateral {
		return "Lookup " + kind
	}
	var keys []string
	for i, key := range n.LeftKeys {
		keys = append(keys, "("+key.String()+" = "+n.RightKeys[i].String()+")")
	}
	text := map[bool]string{false: "Hash ", true: "Loop "}[len(keys) == 0] + kind + ", holding the " + map[bool]string{false: "second", true: "first"}[n.BuildsLeft]
	if len(n.On) > 0 {
		keys = append(keys, conjunction(n.On))
	}
	return text + unlessEmpty(": ", strings.Join(keys, " AND "))
}

func describeGroup(n *Group) string {
	if len(n.Aggregates) == 0 && n.Level == nil && len(n.Keys) > 0 {
		return "Distinct: " + list(n.Keys)
	}
	var calls []string
	for _, a := range n.Aggregates {
		calls = append(calls, a.Name+"("+map[bool]string{true: "DISTINCT "}[a.Distinct > 0]+list(a.Inputs)+")")
	}
	return "Group" + unlessEmpty(" by ", list(n.Keys)) + map[bool]string{true: " with rollup"}[n.Level != nil] + unlessEmpty(": ", strings.Join(calls, ", "))
}
