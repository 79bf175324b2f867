package timecol

import (
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
)

// Candidates names the columns that could be a table's time: the only one in its primary key, or else all that hold times.
func Candidates(def *schema.Table, rows *schema.Rows) []string {
	isTime := func(at int) bool {
		return (rows.Types[at].Class == coltype.Instant || rows.Types[at].Class == coltype.Local) && !def.Columns[at].ForIndex
	}
	var inKey, inTable []string
	for _, part := range rows.Primary.Parts {
		if isTime(part.Position) {
			inKey = append(inKey, def.Columns[part.Position].Name)
		}
	}
	if len(inKey) == 1 {
		return inKey
	}
	for at, column := range def.Columns {
		if isTime(at) {
			inTable = append(inTable, column.Name)
		}
	}
	return inTable
}
