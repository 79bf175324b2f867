package plan

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/wallclock"
)

var anything = table.Values{Ranges: coltype.Everything, Null: true}

func isAnything(v table.Values) bool {
	return v.Null && len(v.Ranges) == 1 && v.Ranges[0] == coltype.Range{}
}

// Boxes returns the entries of an index that are in one of some choices, in boxes that do not overlap.
func Boxes(ctx *sql.Context, index *schema.Keys, choices [][]Term, registers sql.Row, zone *wallclock.Zone) ([]table.Box, error) {
	if choices == nil {
		return []table.Box{nil}, nil
	}
	boxes, isSimple := make([]table.Box, 0, len(choices)), len(choices) == 1
	for _, terms := range choices {
		box, isEmpty := make(table.Box, len(index.Parts)), false
		for i, part := range index.Parts {
			box[i] = anything
			for _, term := range terms {
				if term.Position != part.Position {
					continue
				}
				values, err := term.values(ctx, part.Type, registers, zone)
				if err != nil {
					return nil, err
				}
				if !isAnything(box[i]) {
					values = both(part.Type, box[i], values)
				}
				box[i], isEmpty, isSimple = values, len(values.Ranges) == 0 && !values.Null, isSimple && len(values.Ranges) <= 1
			}
			if isEmpty {
				break
			}
		}
		if !isEmpty {
			boxes = append(boxes, box)
		}
	}
	if !isSimple {
		boxes = disjoint(nil, index.Parts, nil, boxes, mostBoxes)
	}
	for i, box := range boxes {
		for len(box) > 0 && isAnything(box[len(box)-1]) {
			box = box[:len(box)-1]
		}
		boxes[i] = box
	}
	return boxes, ctx.Err()
}

func (t Term) values(ctx *sql.Context, column *coltype.Type, registers sql.Row, zone *wallclock.Zone) (all table.Values, _ error) {
	if t.Known != nil {
		return *t.Known, nil
	}
	if len(t.Values) == 0 && !t.Null {
		return table.Values{Ranges: coltype.Everything}, nil
	}
	all.Null = len(t.Values) == 0
	for _, e := range t.Values {
		value, err := e.Eval(ctx, registers)
		var ranges []coltype.Range
		switch {
		case err != nil:
		case value == nil:
			all.Null = all.Null || t.Null
		case t.Operator == 0:
			ranges = column.WithPrefix(prefixOf(value))
		default:
			ranges, err = column.Matching(ctx, t.Operator, value, zone)
		}
		if err != nil || len(t.Values) == 1 {
			return table.Values{Ranges: ranges, Null: all.Null}, err
		}
		all.Ranges = append(all.Ranges, ranges...)
	}
	all.Ranges = column.Union(all.Ranges)
	return all, nil
}

// mostBoxes bounds how far lists of values are multiplied out. Each box is locked by itself.
const mostBoxes = 100_000

// disjoint appends boxes that begin with prefix, and that between them hold all of some others.
func disjoint(to []table.Box, parts []schema.KeyPart, prefix table.Box, boxes []table.Box, room int) []table.Box {
	type piece struct {
		coltype.Range
		box table.Box
	}
	at := len(prefix)
	t := parts[at].Type
	var pieces []piece
	var withNull []table.Box
	for _, box := range boxes {
		for _, r := range box[at].Ranges {
			pieces = append(pieces, piece{r, box})
		}
		if box[at].Null {
			withNull = append(withNull, box)
		}
	}
	room /= len(pieces) + 1
	add := func(values table.Values, group []table.Box, isPoint bool) {
		longer := append(slices.Clip(prefix), values)
		if isPoint && len(longer) < len(parts) && len(group[0][len(longer)].Ranges) <= room {
			to = disjoint(to, parts, longer, group, room)
		} else {
			to = append(to, hull(parts, longer, group))
		}
	}
	if slices.ContainsFunc(boxes, func(box table.Box) bool { return isAnything(box[at]) }) {
		return append(to, hull(parts, prefix, boxes))
	}
	if len(withNull) > 0 {
		add(table.Values{Null: true}, withNull, true)
	}
	slices.SortFunc(pieces, func(a, b piece) int { return t.CompareStarts(a.Range, b.Range) })
	for len(pieces) > 0 {
		joined, group := []coltype.Range{pieces[0].Range}, []table.Box{pieces[0].box}
		for pieces = pieces[1:]; len(pieces) > 0 && t.Meets(joined[0], pieces[0].Range); pieces = pieces[1:] {
			joined, group = t.Union(append(joined, pieces[0].Range)), append(group, pieces[0].box)
		}
		add(table.Values{Ranges: joined}, group, t.IsPoint(joined[0]))
	}
	return to
}

// hull returns prefix, and for each later column all the values that it has in some boxes.
func hull(parts []schema.KeyPart, prefix table.Box, boxes []table.Box) table.Box {
	if len(boxes) == 1 {
		return slices.Concat(prefix, boxes[0][len(prefix):])
	}
	all := slices.Clone(prefix)
	for at := len(prefix); at < len(parts); at++ {
		var values table.Values
		for _, box := range boxes {
			values.Ranges, values.Null = append(values.Ranges, box[at].Ranges...), values.Null || box[at].Null
		}
		all = append(all, table.Values{Ranges: parts[at].Type.Union(values.Ranges), Null: values.Null})
	}
	return all
}

// ValuesOf returns, by position, all the values that some terms leave. An error is for the filter to meet.
func ValuesOf(ctx *sql.Context, rows *schema.Rows, terms []Term, registers sql.Row, zone *wallclock.Zone) map[int]table.Values {
	if len(terms) == 0 {
		return nil
	}
	all, quiet := map[int]table.Values{}, function.Quiet(ctx)
	for _, term := range terms {
		values, err := term.values(quiet, rows.Types[term.Position], registers, zone)
		if known, ok := all[term.Position]; ok && err == nil {
			values = both(rows.Types[term.Position], known, values)
		}
		if err == nil {
			all[term.Position] = values
		}
	}
	return all
}

func both(t *coltype.Type, a, b table.Values) table.Values {
	return table.Values{Ranges: t.Intersect(a.Ranges, b.Ranges), Null: a.Null && b.Null}
}

// Narrowed returns the choices of a scan with one more term in each.
func (n *Scan) Narrowed(term Term) [][]Term {
	if n.Choices == nil {
		return [][]Term{{term}}
	}
	return product(n.Choices, [][]Term{{term}})
}
