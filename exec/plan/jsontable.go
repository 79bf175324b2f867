package plan

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/exec/function"
)

// JSONTable gives rows from a document.
type JSONTable struct {
	Step
	Document sql.Expression
	Nest     *JSONNest
	Columns  []*Column // of all nests
}

// JSONNest is a COLUMNS clause, which has a row for each match of its path.
type JSONNest struct {
	Path   function.Path
	Fields []JSONField
	Nested []*JSONNest
}

// JSONField is one column. FOR ORDINALITY has no path.
type JSONField struct {
	At               int // among the table's columns
	Path             *function.Path
	Exists           bool
	OnEmpty, OnError JSONFallback
}

// JSONFallback is an error, or else a value.
type JSONFallback struct {
	Fails bool
	Value function.Value
}

func (n *JSONTable) parts() ([]*Node, []sql.Expression, []*Column) {
	return nil, []sql.Expression{n.Document}, n.Columns
}
