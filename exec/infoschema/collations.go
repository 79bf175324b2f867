package infoschema

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// usableCollations leaves out those that the engine knows only by name.
func usableCollations(*reading) (all []sql.Collation) {
	known := sql.NewCollationsIterator()
	for c, more := known.Next(); more; c, more = known.Next() {
		if c.Sorter != nil && c.CharacterSet.Encoder() != nil {
			all = append(all, c)
		}
	}
	slices.SortFunc(all, func(a, b sql.Collation) int { return strings.Compare(a.Name, b.Name) })
	return all
}

var collations = define("COLLATIONS", usableCollations, []field[sql.Collation]{
	required("Collation", nameType, func(c sql.Collation) string { return c.Name }),
	required("Charset", nameType, func(c sql.Collation) string { return c.CharacterSet.Name() }),
	required("Id", types.Uint64, func(c sql.Collation) uint64 { return uint64(c.ID) }),
	required("Default", wordsType, func(c sql.Collation) string { return c.ID.IsDefault() }),
	required("Compiled", wordsType, func(c sql.Collation) string { return c.ID.IsCompiled() }),
	required("Sortlen", types.Uint32, func(c sql.Collation) uint32 { return c.ID.SortLength() }),
	required("Pad_attribute", enumOf("PAD SPACE", "NO PAD"), func(c sql.Collation) string { return c.ID.PadAttribute() }),
})
