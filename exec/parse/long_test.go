package parse

import (
	"context"
	"strings"
	"testing"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func optionsOf(sqlMode string) Options {
	options := ModeOf(sqlMode)
	options.MaxDepth = 1000
	return options
}

func TestLongStatementsParseAsShortOnesDo(t *testing.T) {
	list := strings.Repeat(`'a;\'' /* ; */, "b;" || c, -- ;`+"\n", 1000) + "1"
	for _, mode := range []string{"", "ANSI_QUOTES,PIPES_AS_CONCAT"} {
		for _, text := range []string{
			"SELECT x IN (" + list + "), 1  +  2",
			"/* first */ (SELECT 1  +  2 FROM t WHERE x IN (" + list + ")) UNION SELECT 3",
			"CREATE PROCEDURE p() BEGIN SELECT 1; SELECT x IN (" + list + "); SELECT 2; END",
		} {
			expected, _, err := parseAtOnce(t.Context(), text, optionsOf(mode))
			require.NoError(t, err)
			script := text + "; SELECT 'next'"
			got, end, err := parseTree(t.Context(), script, optionsOf(mode))
			require.NoError(t, err)
			require.Equal(t, "SELECT 'next'", strings.TrimSpace(script[end:]))
			require.Equal(t, ast.String(expected), ast.String(got))
			if selection, ok := got.(*ast.Select); ok {
				last, _ := selection.SelectExprs[len(selection.SelectExprs)-1].(*ast.AliasedExpr)
				require.Equal(t, "1  +  2", last.InputExpression)
			}
		}
	}
}

func TestAKillEndsParsing(t *testing.T) {
	ctx, kill := context.WithCancel(t.Context())
	kill()
	text := "SELECT 1 IN (1" + strings.Repeat(",1", 100_000) + ")"
	_, err := Only(ctx, text, optionsOf(""))
	require.ErrorIs(t, err, context.Canceled)
	_, err = parseInPieces(ctx, text, optionsOf(""))
	require.ErrorIs(t, err, context.Canceled)
}

// The scanner alone must refuse these, as the parser would run out of stack on longer ones.
func TestScannerFindsDepth(t *testing.T) {
	chain := strings.Repeat("+1", 200_000)
	for name, text := range map[string]string{
		"chain":                        "SELECT 1" + chain,
		"commas within":                "SELECT 1" + strings.Repeat("+f(1,2)", 200_000),
		"chains on chains":             "SELECT " + strings.Repeat("f(", 10) + "1" + strings.Repeat(chain[:80_000]+",1)", 10),
		"unions":                       "SELECT 1, 2" + strings.Repeat(" UNION SELECT 1, 2", 5000),
		"blocks":                       "CREATE PROCEDURE p() " + strings.Repeat("BEGIN SELECT 1, 2; ", 300_000) + strings.Repeat("END; ", 300_000),
		"adjacent strings":             "SELECT " + strings.Repeat("'a' ", 2000),
		"executable comment":           "SELECT /*!99999 1" + chain + "*/",
		"after a quote in a comment":   "SELECT 1 //'\n" + chain,
		"after a quote in a variable":  "SELECT @@a'" + chain,
		"after an escaped quote":       `SELECT '\''` + chain,
		"after a backslash in a quote": "SELECT `\\`" + chain,
	} {
		s := scanner{ctx: t.Context(), account: &budget.Account{}, options: optionsOf("")}
		err := s.script(text)
		require.True(t, sqlerr.Is(err, sqlerr.TooDeep), "%s: %v", name, err)
	}
}

func TestLongChainsAreShallow(t *testing.T) {
	for text, deepest := range map[string]int{
		"SELECT a" + strings.Repeat(" OR a AND b", 20_000):                                     20,
		"SELECT 1" + strings.Repeat(" UNION SELECT 1 UNION ALL SELECT 2", 1000):                20,
		"INSERT INTO t VALUES (1)" + strings.Repeat(", (CASE WHEN a THEN -1 END + 1)", 50_000): 10,
	} {
		stmt, err := Only(t.Context(), text, optionsOf(""))
		require.NoError(t, err)
		require.LessOrEqual(t, stmt.Extent.Depth, deepest, "%.40s", text)
	}
}
