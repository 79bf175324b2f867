package function_test

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql"
	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/e2e/harness/testtool"
)

// Each line of a file in testdata is a statement, or what follows SELECT, and
// then after an arrow MySQL's answer: its rows, types and warnings, or its error.
const arrow = "  =>  "

var rewrite = flag.Bool("rewrite", false, "have TestAnswersAreMySQLs write MySQL's answers into testdata")

func TestAnswers(t *testing.T) {
	t.Parallel()
	checkAnswers(t, sqltest.Start(t, cqsql.Config{}).Address, false)
}

func TestAnswersAreMySQLs(t *testing.T) {
	t.Parallel()
	testtool.Program(t, "mysqld")
	mysql, err := peer.StartMySQL(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer mysql.Kill()
	checkAnswers(t, mysql.Address, *rewrite)
}

func checkAnswers(t *testing.T, address string, rewrite bool) {
	t.Helper()
	paths, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	setup, err := os.ReadFile("testdata/setup.sql")
	require.NoError(t, err)
	for _, path := range paths {
		client := sqltest.Dial(t, address, "root", "", "")
		client.Exec(string(setup))
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		lines := strings.Split(string(text), "\n")
		for i, line := range lines {
			if line == "" || line[0] == '#' {
				continue
			}
			question, _, _ := strings.Cut(line, arrow)
			if lines[i] = question + arrow + answer(t, client, question); !rewrite {
				assert.Equal(t, line, lines[i], "%s:%d", path, i+1)
			}
		}
		if rewrite {
			require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
		}
	}
}

var isStatement = regexp.MustCompile(`^(SET|CREATE|ALTER|INSERT INTO|UPDATE|CALL|PREPARE|EXECUTE) `)

func answer(t *testing.T, client *sqltest.Client, question string) string {
	t.Helper()
	if !isStatement.MatchString(question) {
		question = "SELECT " + question
	}
	typed := &typeNoter{Querier: client}
	lines, err := sqltest.Lines(t.Context(), typed, question)
	if err != nil {
		return fmt.Sprint("error ", sqltest.Number(err))
	}
	if len(typed.types) == 0 {
		return "ok"
	}
	var warnings []string
	for _, warning := range client.Rows("SHOW WARNINGS") {
		warnings = append(warnings, " warning "+strings.Split(warning, " | ")[1])
	}
	slices.Sort(warnings)
	rows := strings.ReplaceAll(strings.Join(lines, "; "), "\n", `\n`)
	if slices.Contains(typed.types, "TIME") { // the engine has only TIME(6)
		rows = strings.ReplaceAll(rows, ".000000", "")
	}
	return rows + " [" + strings.Join(typed.types, ", ") + "]" + strings.Join(slices.Compact(warnings), "")
}

// typeName names a column's type, without the sizes that a client does not mind.
func typeName(column *sql.ColumnType) string {
	name := column.DatabaseTypeName()
	_, scale, _ := column.DecimalSize()
	switch {
	case strings.HasSuffix(name, "INT") || name == "YEAR":
		return "INT"
	case strings.HasSuffix(name, "TEXT") || strings.HasSuffix(name, "CHAR"):
		return "TEXT"
	case strings.HasSuffix(name, "BLOB") || strings.HasSuffix(name, "BINARY"):
		return "BLOB"
	case name == "DECIMAL" || name == "DATETIME" || name == "TIMESTAMP":
		return fmt.Sprint(name, ".", scale)
	}
	return name
}

// typeNoter notes the types of a query's columns.
type typeNoter struct {
	sqltest.Querier
	types []string
}

func (n *typeNoter) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	rows, err := n.Querier.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	columns, err := rows.ColumnTypes()
	for _, column := range columns {
		n.types = append(n.types, typeName(column))
	}
	return rows, err
}
