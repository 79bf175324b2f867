package schema

import (
	"slices"

	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
)

// hiddenKeyForm is that of the number under which a row lies if its table has no primary key.
const hiddenKeyForm = codec.Uint64

// isStoredAs reports whether a key holds just what a row does.
func (p KeyPart) isStoredAs() bool { return p.Length == 0 && p.Type.Collator == nil }

// shapeKeys gives each index its shape.
func (r *Rows) shapeKeys(forms []codec.Form) {
	own := &column.Shape{Forms: slices.Clip(forms), Fields: len(forms), Layout: r.number}
	for _, part := range r.Primary.Parts {
		if part.isStoredAs() {
			own.Key = append(own.Key, column.Part{Column: part.Position})
		} else {
			own.Key = append(own.Key, addPart(own, part.Type.Form, false))
		}
	}
	if r.IsKeyless() {
		own.Key = []column.Part{addPart(own, hiddenKeyForm, false)}
	}
	r.Primary.Shape = own.Compile()
	for _, index := range r.Indexes {
		shape := &column.Shape{Unique: index.Unique}
		for _, part := range index.Parts {
			shape.Key = append(shape.Key, addPart(shape, part.Type.Form, true))
		}
		for _, part := range own.Key {
			shape.Primary = append(shape.Primary, addPart(shape, own.Forms[part.Column], false))
		}
		index.Shape = shape.Compile()
	}
}

func addPart(to *column.Shape, form codec.Form, nullable bool) column.Part {
	to.Forms = append(to.Forms, form)
	return column.Part{Column: len(to.Forms) - 1, Nullable: nullable}
}

// Origin is where the rows of some layout have a column of the present one.
type Origin struct {
	Position int // or -1 if they all have Initial
	Initial  codec.Cell
}

// OriginOf reports false if rows of that layout must go through Current to give the column.
func (r *Rows) OriginOf(layout uint32, position int) (_ Origin, ok bool) {
	if layout == r.number {
		return Origin{Position: position}, true
	} else if layout > r.number || layout < r.oldest {
		return Origin{}, false
	}
	w, err := r.widenings[layout-r.oldest]()
	if err != nil {
		return Origin{}, false
	}
	at := w.sources[position]
	return Origin{at, w.initial[position]}, at < 0 || w.from.Types[at].Class == r.Types[position].Class
}
