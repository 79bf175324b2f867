package random

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

type kind int

const (
	whole kind = iota
	money
	word
	day
	double
	moment
	clock
	raw
	kinds
)

var constants = [kinds][]string{
	whole:  {"0", "1", "2", "3", "5"},
	money:  {"0.50", "1.00", "1.25", "3.00"},
	word:   {"'a'", "'b'", "'B'", "'cc'"},
	day:    {"DATE '2024-01-31'", "DATE '2024-02-01'", "DATE '2024-02-29'"},
	double: {"0.5e0", "1e0", "-2.25e0", "3e0"},
	moment: {"TIMESTAMP '2024-01-31 23:30:00'", "TIMESTAMP '2024-02-01 00:00:00'", "TIMESTAMP '2024-02-29 12:00:01'"},
	clock:  {"TIME '00:00:00'", "TIME '08:30:00'", "TIME '-01:00:00'"},
	raw:    {"CAST('a' AS BINARY)", "CAST('A' AS BINARY)", "CAST('' AS BINARY)"},
}

// names are those that a column of each kind may have, in a table or as an alias.
var names = [kinds][]string{
	whole: {"id", "n", "u", "y"}, money: {"m", "wide"}, word: {"w", "ch", "e"}, day: {"d"}, double: {"f"}, moment: {"ts", "dt"}, clock: {"tm"}, raw: {"vb"},
}

var declarations = map[string]string{
	"id": "INT NOT NULL", "n": "INT", "u": "BIGINT UNSIGNED", "y": "TINYINT", "m": "DECIMAL(6,2)", "wide": "DECIMAL(30,4)", "w": "VARCHAR(4)", "ch": "CHAR(3)",
	"e": "TEXT", "d": "DATE", "f": "DOUBLE", "ts": "TIMESTAMP(3) NULL", "dt": "DATETIME", "tm": "TIME", "vb": "VARBINARY(4)",
}

type storedTable struct {
	name, columns, keys string
	rows                int
}

var (
	read = []storedTable{
		{"t0", "id n m w d", ", PRIMARY KEY (id), KEY (n), KEY (w, d)", 7},
		{"t1", "id n m ch ts f", ", PRIMARY KEY (id), KEY (ts, n), KEY (m), KEY (f)", 6},
		{"t2", "n w wide dt vb", "", 7},
		{"t3", "id u y e tm d", ", PRIMARY KEY (id), KEY (u DESC), KEY (tm), KEY (e(1))", 5},
		{"t4", "id n w", ", PRIMARY KEY (id)", 0},
	}
	// No query reads those that are written.
	written = []storedTable{
		{"w0", "id n m w", ", PRIMARY KEY (id), KEY (n)", 4},
		{"w1", "n w d", "", 6},
		{"w2", "id u w dt", ", UNIQUE KEY (id), KEY (w)", 3},
	}
)

func (t storedTable) terms() (all []term) {
	for name := range strings.FieldsSeq(t.columns) {
		all = append(all, term{name: name, kind: kind(slices.IndexFunc(names[:], func(of []string) bool { return slices.Contains(of, name) }))})
	}
	return all
}

func tablesScript(seed uint64) string {
	d := &dice{source: rand.New(rand.NewPCG(seed, 1))}
	var script strings.Builder
	for _, t := range slices.Concat(read, written) {
		fmt.Fprintf(&script, "CREATE TABLE %s (%s%s);", t.name, each(t.terms(), func(c term) string { return c.name + " " + declarations[c.name] }), t.keys)
		for id := range t.rows {
			fmt.Fprintf(&script, "INSERT INTO %s VALUES (%s);", t.name, each(t.terms(), func(c term) string {
				if c.name == "id" {
					return fmt.Sprint(id)
				}
				if c.kind == clock { // MySQL 9.6 takes each NULL TIME for a group of its own
					return pick(d, constants[clock]...)
				}
				return pick(d, append(slices.Clip(constants[c.kind]), "NULL")...)
			}))
		}
	}
	return script.String() + "CREATE VIEW v0 AS SELECT id, n + 1 AS n, m, w, d FROM t0 WHERE id <> 2"
}

// each returns a list with commas.
func each[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}
