package function

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// These are the engine's own, kept within the limits on a result and on memory.
var jsonFunctions = []definition{
	{"JSON_QUOTE", 1, 1, borrowed(1, textAt()), 0, nil},
	{"JSON_ARRAY", 0, many, onDocuments(0, 1, nil), 0, nil},
	{"JSON_OBJECT", 0, many, onDocuments(0, 1, nil), 0, nil},
	{"JSON_SET", 3, many, onDocuments(1, 1, pathsEvery(2)), 0, nil},
	{"JSON_INSERT", 3, many, onDocuments(1, 1, pathsEvery(2)), 0, nil},
	{"JSON_REPLACE", 3, many, onDocuments(1, 1, pathsEvery(2)), 0, nil},
	{"JSON_ARRAY_APPEND", 3, many, onDocuments(1, 1, pathsEvery(2)), 0, nil},
	{"JSON_ARRAY_INSERT", 3, many, onDocuments(1, 1, pathsEvery(2)), 0, nil},
	{"JSON_MERGE", 2, many, onDocuments(many, 1, nil), 0, nil},
	{"JSON_MERGE_PRESERVE", 2, many, onDocuments(many, 1, nil), 0, nil},
	{"JSON_MERGE_PATCH", 2, many, onDocuments(many, 1, nil), 0, nil},
	{"JSON_REMOVE", 2, many, onDocuments(1, 0, pathsEvery(1)), 0, nil},
	{"JSON_EXTRACT", 2, many, onDocuments(1, 0, pathsEvery(1)), 0, nil},
	{"JSON_VALUE", 1, 3, onDocuments(1, 0, pathsEvery(1)), 0, nil},
	{"JSON_KEYS", 1, 2, onDocuments(1, 0, pathsEvery(1)), 0, nil},
	{"JSON_LENGTH", 1, 2, onDocuments(1, 0, pathsEvery(1)), 0, nil},
	{"JSON_DEPTH", 1, 1, onDocuments(1, 0, nil), 0, nil},
	{"JSON_TYPE", 1, 1, bindDocumentType, 0, nil},
	{"JSON_VALID", 1, 1, onDocuments(0, 0, nil), 0, nil},
	{"JSON_CONTAINS_PATH", 3, many, onDocuments(1, 0, pathsEvery(1)), 0, nil},
	{"JSON_CONTAINS", 2, 3, onDocuments(2, 0, comparesParts), 0, nil},
	{"JSON_OVERLAPS", 2, 2, onDocuments(2, 0, comparesParts), 0, nil},
	{"JSON_SEARCH", 3, many, onDocuments(1, 0, pairsWith(2)), 0, nil},
	{"JSON_PRETTY", 1, 1, onDocuments(1, 0, checkIndented), 0, nil},
}

// onDocuments is borrowed for a function whose first arguments are so many documents, with a further check of them all.
func onDocuments(documents int, growth int64, check func(*operands, sql.Row)) binder {
	return func(s *signature) (sql.Type, evaluator) {
		forms := make([]sql.Type, len(s.types))
		for i, t := range s.types {
			forms[i] = documentForm(t)
		}
		inner, read := s.borrow(growth, unlessNumber, forms)
		if s.err != nil {
			return nil, nil
		}
		return inner.Type(s.ctx), func(a *operands) Value {
			row := read(a)
			if size := parsedSize(row); size > 0 && a.check(budget.Of(a.ctx).Reserve(size)) {
				defer budget.Of(a.ctx).Release(size)
			}
			for i := 0; i < min(documents, len(row)) && !a.stopped(); i++ {
				row[i] = coltype.WithLongIntegers(row[i])
			}
			if check != nil && !a.stopped() {
				check(a, row)
			}
			return a.evalBorrowed(inner, row)
		}
	}
}

// parsedSize returns about how much memory it takes to parse the large texts in a row.
func parsedSize(row sql.Row) (size int64) {
	for _, v := range row {
		if text, ok := v.(string); ok && len(text) > smallResult {
			size += budget.JSONSize(text)
		}
	}
	return size
}

// pathsEvery limits the paths among the arguments after the first, which the engine reads without a look for a kill.
func pathsEvery(step int) func(*operands, sql.Row) {
	const maxPath = 16 << 10
	return func(a *operands, row sql.Row) {
		for i := 1; i < len(row); i += step {
			if path, ok := row[i].(string); ok && len(path) > maxPath && strings.HasPrefix(strings.TrimSpace(path), "$") {
				a.fail(sqlerr.WrongArguments, "A JSON path can have at most %d bytes", maxPath)
			}
		}
	}
}

// pairsWith limits a function that tries each part of a document with each of
// another argument, as it cannot be killed meanwhile.
func pairsWith(i int) func(*operands, sql.Row) {
	const maxPairs = 1 << 30
	return func(a *operands, row sql.Row) {
		if pathsEvery(1)(a, row); a.sizeOf(row[0], 0)*a.sizeOf(row[i], 0) > maxPairs {
			a.fail(sqlerr.WrongArguments, "The arguments to %s are too large: the product of their sizes is limited to %d", a.of.name, maxPairs)
		}
	}
}

func comparesParts(a *operands, row sql.Row) {
	pairsWith(1)(a, row)
	for i := range row[:2] {
		if text, ok := row[i].(string); ok && !a.stopped() {
			if parsed, err := coltype.ParseDocument([]byte(text)); err == nil { // else the engine says what is wrong
				row[i] = parsed
			}
		}
		if document, ok := row[i].(types.JSONDocument); ok {
			row[i] = coltype.Comparable(document)
		}
	}
}

func checkIndented(a *operands, row sql.Row) {
	const indent = 2
	if parsed, _, err := types.JSON.Convert(a.ctx, row[0]); err == nil { // else the engine says what is wrong
		row[0] = parsed
	}
	a.room(a.sizeOf(row[0], indent))
}

// sizeOf returns about how long v is as text, with each level of a document
// indented so much. It stops counting once that is too long for a result.
func (a *operands) sizeOf(v Value, indent int64) int64 {
	switch v := v.(type) {
	case string:
		return int64(len(v))
	case []byte:
		return int64(len(v))
	case types.JSONDocument:
		m := measurer{operands: a, limit: maxResult(a.ctx), indent: indent}
		m.add(v.Val, 0)
		return m.size
	}
	return 0
}

type measurer struct {
	*operands
	size, limit, indent int64
}

func (m *measurer) add(member Value, depth int64) bool {
	const maxDepth, punctuation = 100, 3
	if depth > maxDepth {
		m.fail(documentTooDeep, "The JSON document exceeds the maximum depth of %d.", maxDepth)
	}
	m.size += punctuation + depth*m.indent
	going := m.size <= m.limit && m.step()
	switch member := member.(type) {
	case string:
		m.size += int64(len(member))
	case []Value:
		for i := 0; going && i < len(member); i++ {
			going = m.add(member[i], depth+1)
		}
	case map[string]Value:
		for name, value := range member {
			if m.size += int64(len(name)); !going || !m.add(value, depth+1) {
				return false
			}
		}
	}
	return going
}

// bindDocumentType knows what a value was before it was cast, which a document does not keep.
func bindDocumentType(s *signature) (sql.Type, evaluator) {
	t, eval := onDocuments(1, 0, nil)(s)
	cast, ok := s.args[0].(*scalar)
	if !ok || cast.def != &documentCast {
		return t, eval
	}
	name := map[class]string{date: "DATE", datetime: "DATETIME", clock: "TIME"}[classOf(cast.argTypes[0])]
	if types.IsUnsigned(cast.argTypes[0]) || types.IsYear(cast.argTypes[0]) {
		name = "UNSIGNED INTEGER"
	}
	return t, func(a *operands) Value {
		if a.value(0); name != "" {
			return name
		}
		return eval(a)
	}
}
