package e2e

import (
	"cmp"
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/sqltest"
)

// A file in testdata/bi is what a tool sends: statements with blank lines between them.
// Lines that begin with # are comments. These may come before a statement:
//
//	@name = text   one choice for {name}: a statement that has it is run with each
//	@own A, B      the values of these columns are each server's own, as its version is; * for all, and for how many rows
//	@unordered     the statement leaves the order of its rows open, as one with no ORDER BY does
type replayed struct {
	sql     string
	own     []string
	ordered bool
}

// TestWhatToolsSend compares values and column types with MySQL's, for an account that can only read.
func TestWhatToolsSend(t *testing.T) {
	t.Parallel()
	w := newTwins(t, "bi", everyKind, "testdata/clients/series.sql")
	for _, address := range w.addresses() {
		sqltest.Dial(t, address, "root", "", "").Exec("DROP USER IF EXISTS bi; CREATE USER bi; GRANT SELECT, SHOW VIEW, TRIGGER, EXECUTE ON bi.* TO bi")
	}
	eachScript(t, "bi", func(t *testing.T, path string) {
		mysql, ours := sqltest.Dial(t, w.mysql, "bi", "", "bi"), sqltest.Dial(t, w.ours, "bi", "", "bi")
		for _, statement := range parseReplay(contents(t, path)) {
			want, err := statement.result(t, mysql)
			require.NoError(t, err, "on MySQL: %s", statement.sql)
			if got, err := statement.result(t, ours); assert.NoError(t, err, statement.sql) {
				sameLines(t, want, got, statement.sql)
			}
		}
	})
}

func parseReplay(text string) (statements []replayed) {
	choices := map[string][]string{}
	for block := range strings.SplitSeq(text, "\n\n") {
		next := replayed{ordered: strings.Contains(strings.ToUpper(block), "ORDER BY")}
		for line := range strings.Lines(block) {
			directive, isDirective := strings.CutPrefix(strings.TrimSpace(line), "@")
			switch name, rest, _ := strings.Cut(directive, " "); {
			case strings.HasPrefix(line, "#"):
			case !isDirective || strings.HasPrefix(name, "@"):
				next.sql += line
			case name == "own":
				next.own = strings.Split(rest, ", ")
			case name == "unordered":
				next.ordered = false
			default:
				choices["{"+name+"}"] = append(choices["{"+name+"}"], strings.TrimPrefix(rest, "= "))
			}
		}
		if next.sql != "" {
			statements = append(statements, next.expand(choices)...)
		}
	}
	return statements
}

var placeholder = regexp.MustCompile(`\{\w+\}`)

func (s replayed) expand(choices map[string][]string) (all []replayed) {
	name := placeholder.FindString(s.sql)
	if choices[name] == nil {
		return []replayed{s}
	}
	for _, choice := range choices[name] {
		all = append(all, replayed{strings.ReplaceAll(s.sql, name, choice), s.own, s.ordered}.expand(choices)...)
	}
	return all
}

// result returns a line for each column, and then one for each row.
func (s replayed) result(t *testing.T, c *sqltest.Client) (lines []string, err error) {
	rows, err := c.QueryContext(t.Context(), s.sql)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var columns []*sql.ColumnType
	for len(columns) == 0 { // a SET may come first
		if columns, err = rows.ColumnTypes(); err != nil || len(columns) == 0 && !rows.NextResultSet() {
			return nil, err
		}
	}
	for _, column := range columns {
		lines = append(lines, describeColumn(column))
	}
	for rows.Next() && !slices.Contains(s.own, "*") {
		line, err := s.row(rows, columns)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	if !s.ordered {
		slices.Sort(lines[len(columns):])
	}
	return lines, rows.Err()
}

// alike are the types that MySQL chooses among for an expression by its plan, and by how long a value can be.
var alike = map[string]string{"INT": "BIGINT", "UNSIGNED INT": "BIGINT", "UNSIGNED BIGINT": "BIGINT", "TEXT": "VARCHAR", "SET": "VARCHAR"}

func describeColumn(column *sql.ColumnType) string {
	name := cmp.Or(alike[column.DatabaseTypeName()], column.DatabaseTypeName())
	if _, scale, _ := column.DecimalSize(); name == "DECIMAL" || name == "DATETIME" || name == "TIMESTAMP" {
		name += fmt.Sprintf("(%d)", scale)
	}
	return column.Name() + " " + name
}

func (s replayed) row(rows *sql.Rows, columns []*sql.ColumnType) (string, error) {
	values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	err := rows.Scan(targets...)
	var texts []string
	for i, value := range values {
		if !value.Valid {
			value.String = "NULL"
		}
		if !slices.Contains(s.own, columns[i].Name()) {
			texts = append(texts, value.String)
		}
	}
	return strings.Join(texts, " | "), err
}
