package sql

import (
	"context"
	"fmt"
	"strings"
	"testing"

	sqle "github.com/dolthub/go-mysql-server"
	"github.com/dolthub/go-mysql-server/memory"
	gms "github.com/dolthub/go-mysql-server/sql"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// newEngine returns a function that runs SQL on a stock engine with a small table s.
func newEngine(t *testing.T) func(query string) ([]gms.Row, error) {
	provider := memory.NewDBProvider(memory.NewDatabase("d"))
	engine, session := sqle.NewDefault(provider), memory.NewSession(gms.NewBaseSession(), provider)
	session.SetCurrentDatabase("d")
	run := func(query string) ([]gms.Row, error) {
		ctx := gms.NewContext(context.Background(), gms.WithSession(session))
		_, rows, _, err := engine.Query(ctx, query)
		if err != nil {
			return nil, err
		}
		return gms.RowIterToRows(ctx, rows)
	}
	for _, setup := range []string{
		"CREATE TABLE s (ts BIGINT PRIMARY KEY, a BIGINT, b BIGINT, m VARCHAR(9))",
		"INSERT INTO s VALUES (1, 1, 0, 'x'), (2, 2, NULL, 'X'), (11, -3, 1, 'x'), (12, 0, 5, 'y'), (21, 7, 7, 'y')",
	} {
		_, err := run(setup)
		require.NoError(t, err)
	}
	return run
}

func TestSelectRunsOnTheEngine(t *testing.T) {
	run := newEngine(t)
	for _, c := range []struct{ body, stamp, want string }{
		{"SELECT m, MAX(a) AS a INTO t FROM s GROUP BY time(10s), m HAVING a < 2", "ts DIV 10", "[[0 x 1] [1 x -3] [1 y 0]]"},
		{"SELECT UPPER(m) AS m, COUNT(*) INTO t FROM s GROUP BY m", "1700000000", "[[1700000000 X 3] [1700000000 Y 1]]"},
		{"SELECT COUNT(*) INTO t FROM s WHERE a = 1 OR a = 7", "'start'", "[[start 1]]"},
		{"SELECT COUNT(*) INTO t FROM s WHERE a = 7", "'start'", "[]"},
		{"SELECT * INTO t FROM s r WHERE b = 5", "r.ts", "[[12 12 0 5 y]]"},
	} {
		query := mustParseBody(t, c.body, Mode{}).Select(Rewrite{Stamp: c.stamp, Filter: "ts < 20"})
		rows, err := run(query)
		require.NoError(t, err, query)
		require.Equal(t, c.want, fmt.Sprint(rows), query)
	}
}

// expression draws tokens, whose meaning rests on precedence wherever they lack parentheses.
func expression(t *rapid.T, depth int) []string {
	pick := func(choices ...string) []string { return strings.Fields(rapid.SampledFrom(choices).Draw(t, "token")) }
	if depth == 0 {
		return pick("a", "`b`", "s.a", "0", "2", "1.50", "2e0", "NULL", "'3'", "0."+strings.Repeat("0", 20)+"1")
	}
	left := expression(t, depth-1)
	switch rapid.IntRange(0, 3).Draw(t, "form") {
	case 0:
		return append(append(pick("(", "- (", "- - (", "( NOT", "ABS("), left...), ")")
	case 1:
		return left
	default:
		return append(append(left, pick("+", "-", "- -", "*", "AND", "OR", "XOR", "||", "<=>", ">=")...), expression(t, depth-1)...)
	}
}

func TestSelectKeepsTheMeaningOfExpressions(t *testing.T) {
	run := newEngine(t)
	gaps := rapid.SampledFrom([]string{" ", "\n", "/**/", " /* ) */ ", " -- ;\n", " # '\n"})
	rapid.Check(t, func(t *rapid.T) {
		draw := func() (plain, commented string) {
			tokens := expression(t, 3)
			for _, token := range tokens {
				commented += token + gaps.Draw(t, "gap")
			}
			return strings.Join(tokens, " "), commented
		}
		item, writtenItem := draw()
		condition, writtenCondition := draw()
		want, err := run("SELECT ts, " + item + " FROM (SELECT * FROM s WHERE ts <> 2) s WHERE " + condition)
		if err != nil {
			t.Skip("the engine refuses the original")
		}
		body := mustParseBody(t, "SELECT "+writtenItem+" v INTO t FROM s WHERE "+writtenCondition, Mode{})
		got, err := run(body.Select(Rewrite{Stamp: "ts", Filter: "ts < 2 OR ts > 2"}))
		require.NoError(t, err)
		require.Equal(t, fmt.Sprint(want), fmt.Sprint(got))
	})
}

func TestSelectKeepsStringsInEveryMode(t *testing.T) {
	run := newEngine(t)
	rapid.Check(t, func(t *rapid.T) {
		mode := Mode{rapid.Bool().Draw(t, "ansi"), rapid.Bool().Draw(t, "plain backslash")}
		value, quote, column := awkwardText().Draw(t, "value"), `'`, `"a"`
		if !mode.AnsiQuotes {
			quote, column = rapid.SampledFrom([]string{`'`, `"`}).Draw(t, "quote"), "`a`"
		}
		escaper := strings.NewReplacer(quote, quote+quote)
		if !mode.NoBackslashEscapes {
			escaper = strings.NewReplacer(quote, rapid.SampledFrom([]string{quote, `\`}).Draw(t, "escape")+quote, `\`, `\\`, "\t", `\t`)
		}
		body := mustParseBody(t, "SELECT "+quote+escaper.Replace(value)+quote+" AS v, "+column+" INTO t FROM s", mode)
		rows, err := run(body.Select(Rewrite{Filter: "ts = 21"}))
		require.NoError(t, err)
		require.Equal(t, []gms.Row{{value, int64(7)}}, rows)
	})
}

func TestSelectKeepsLongNumbers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`[0-9]{1,150}(\.[0-9]{0,150})?`).Draw(t, "digits")
		require.Equal(t, "SELECT "+digits+" FROM s", mustParseBody(t, "SELECT "+digits+" INTO t FROM s", Mode{}).Select(Rewrite{}))
	})
}
