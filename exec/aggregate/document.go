package aggregate

import (
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

const nullMemberName sqlerr.Code = 3158

func bindDocument(ctx *sql.Context, f *Function) (err error) {
	if f.GoesByOrder = true; len(f.Args) == 2 {
		f.Args[0], err = function.AsText(ctx, f.Args[0])
	}
	f.Type, f.New = types.JSON, func([]*vector.Type) State { return &documents{} }
	return err
}

// documents builds arrays of one argument, or objects of two.
type documents struct {
	each[document]
	bytes int64
}

type document struct {
	array  []vector.Value
	object map[string]vector.Value
}

func (d *documents) Resize(groups int) {
	if d.each.Resize(groups); groups == 0 {
		d.bytes = 0
	}
}

func (d *documents) Add(ctx *sql.Context, args []*vector.Vector, rows, groups []int32) error {
	const slotSize, mapSize = 32, 256
	values := args[len(args)-1]
	for i, row := range rows {
		member, err := function.Member(ctx, values.Value(int(row)), values.SQL)
		if err != nil {
			return err
		}
		if text, ok := member.(string); ok {
			member = strings.Clone(text)
		}
		own := &d.of[groups[i]]
		if d.bytes += slotSize + budget.ValueSize(member); len(args) == 1 {
			own.array = append(own.array, member)
			continue
		}
		if args[0].Nulls[row] {
			return sqlerr.New(nullMemberName, "JSON documents may not contain NULL member names.")
		}
		if own.object == nil {
			own.object, d.bytes = map[string]vector.Value{}, d.bytes+mapSize
		}
		name := args[0].Texts[row]
		if old, found := own.object[name]; found {
			d.bytes -= slotSize + budget.ValueSize(old) + budget.ValueSize(name)
		}
		own.object[strings.Clone(name)], d.bytes = member, d.bytes+budget.ValueSize(name)
	}
	return nil
}

func (d *documents) Merge(other State, groups []int32) error {
	for i, later := range like(d, other).of {
		own := &d.of[groups[i]]
		if own.array = append(own.array, later.array...); own.object == nil {
			own.object = later.object
		} else {
			maps.Copy(own.object, later.object)
		}
	}
	d.bytes += like(d, other).bytes
	return nil
}

// Result copies an object, as a window goes on to add to it.
func (d *documents) Result(ctx *sql.Context, group int, out *vector.Vector, row int) error {
	switch own := d.of[group]; {
	case own.array != nil:
		return out.Set(ctx, row, types.JSONDocument{Val: slices.Clip(own.array)})
	case own.object != nil:
		return out.Set(ctx, row, types.JSONDocument{Val: maps.Clone(own.object)})
	}
	out.SetNull(row)
	return nil
}

func (d *documents) Size() int64 { return d.bytes + 32*int64(cap(d.of)) }
