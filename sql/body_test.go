package sql

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const richBody = `SELECT m.site, LOWER(r.meter) meter, SUM(kwh) / 2 AS 'half', LAST(kwh)
INTO d.usage (at, site, meter, half, latest)
FROM raw.readings AS r LEFT JOIN meters m ON m.id = r.meter JOIN (SELECT id FROM raw.readings) x USING (id)
WHERE kwh > 0 OR meter IN (SELECT id FROM wanted ORDER BY id) -- a comment
GROUP BY lower(meter), time(1mo, 1h), 1, site HAVING FIRST(kwh + (1)) > 0 FILL (-1.5)`

func mustParseBody(t require.TestingT, source string, mode Mode) *Body {
	body, err := ParseBody(source, mode)
	require.NoError(t, err, source)
	return body
}

func TestBodyParts(t *testing.T) {
	body := mustParseBody(t, " "+richBody+" ; ", Mode{})
	require.Equal(t, richBody, body.Text)
	require.Equal(t, Name{"d", "usage"}, body.Target)
	require.Equal(t, []string{"at", "site", "meter", "half", "latest"}, body.Columns)
	require.Equal(t, Name{"raw", "readings"}, body.Source)
	require.Equal(t, "r", body.SourceAlias)
	require.Equal(t, []Name{{"raw", "readings"}, {"", "meters"}, {"", "wanted"}}, body.Tables)
	require.Equal(t, []Item{
		{Name: "site", SQL: "m.site", Key: true, Column: Column{Table: "m", Name: "site"}},
		{Name: "meter", SQL: "LOWER(r.meter)", Aliased: true, Key: true},
		{Name: "half", SQL: "SUM(kwh) / 2", Aliased: true, Aggregate: true},
		{Name: "LAST(kwh)", SQL: "LAST(kwh)", Aggregate: true},
	}, body.Items)
	require.Equal(t, []Key{{1, "LOWER(r.meter)"}, {0, "m.site"}}, body.Keys)
	require.Equal(t, months(1), body.Width)
	require.Equal(t, fixed(time.Hour), body.Step)
	require.Equal(t, Fill{Kind: FillConstant, Constant: "-1.5"}, body.Fill)
	require.Equal(t,
		"SELECT f(ts) AS `__stamp`, m.site, LOWER(r.meter) AS `meter`, SUM(kwh) / 2 AS `half`, LAST(kwh, `r`.`ts`) "+
			"FROM raw.readings AS r LEFT JOIN meters m ON m.id = r.meter JOIN (SELECT id FROM raw.readings) x USING (id) "+
			"WHERE (ts < 5) AND (kwh > 0 OR meter IN (SELECT id FROM wanted ORDER BY id)) "+
			"GROUP BY 1, 3, 2 HAVING FIRST(kwh + (1), `r`.`ts`) > 0",
		body.Select(Rewrite{Stamp: "f(ts)", Filter: "ts < 5", TimeColumn: "ts"}))
}

func TestSelect(t *testing.T) {
	for source, want := range map[string]string{
		"SELECT * INTO t FROM s":                                     "SELECT S AS `__stamp`, `s`.* FROM s WHERE F",
		"SELECT ALL s.*, 1--1 b INTO t FROM s":                       "SELECT ALL S AS `__stamp`, s.*, 1- -1 AS `b` FROM s WHERE F",
		"SELECT COUNT (*) INTO t FROM s":                             "SELECT S AS `__stamp`, COUNT (*) FROM s WHERE F GROUP BY 1",
		"SELECT first(a) INTO t FROM d.s GROUP BY(1mo)":              "SELECT S AS `__stamp`, first(a, `d`.`s`.`ts`) FROM d.s WHERE F GROUP BY 1",
		"SELECT a INTO t FROM s GROUP BY (1mo, 1w), (a)":             "SELECT S AS `__stamp`, a FROM s WHERE F GROUP BY 1, 2",
		"SELECT time(a) INTO t FROM s GROUP BY TIME('1h'), time(a)":  "SELECT S AS `__stamp`, time(a) FROM s WHERE F GROUP BY 1, 2",
		"SELECT a AS b, b AS c INTO t FROM s GROUP BY b":             "SELECT S AS `__stamp`, a AS `b`, b AS `c` FROM s WHERE F GROUP BY 1, 3",
		"SELECT a+1 AS b INTO t FROM s GROUP BY B":                   "SELECT S AS `__stamp`, a+1 AS `b` FROM s WHERE F GROUP BY 1, 2",
		"SELECT fill, first, s.from INTO t FROM s WHERE fill = last": "SELECT S AS `__stamp`, fill, first, s.from FROM s WHERE (F) AND (fill = last)",
		"SELECT (SELECT MAX(a) FROM u LIMIT 1) m INTO t FROM s":      "SELECT S AS `__stamp`, (SELECT MAX(a) FROM u LIMIT 1) AS `m` FROM s WHERE F",
		"SELECT 1 INTO t FROM s HAVING MAX(a)":                       "SELECT S AS `__stamp`, 1 FROM s WHERE F GROUP BY 1 HAVING MAX(a)",
		"SELECT a INTO t FROM s USE INDEX FOR GROUP BY (i)":          "SELECT S AS `__stamp`, a FROM s USE INDEX FOR GROUP BY (i) WHERE F",
		"SELECT a = '', EXTRACT(DAY FROM b) INTO t FROM s":           "SELECT S AS `__stamp`, a = '', EXTRACT(DAY FROM b) FROM s WHERE F",
		`SELECT 'a'"b" c, x"41" INTO t FROM s`:                       "SELECT S AS `__stamp`, 'a' 'b' AS `c`, x AS `41` FROM s WHERE F",
	} {
		require.Equal(t, want, mustParseBody(t, source, Mode{}).Select(Rewrite{Stamp: "S", Filter: "F", TimeColumn: "ts"}))
	}
	require.Equal(t, "SELECT a, LAST(b) FROM s WHERE c GROUP BY 1",
		mustParseBody(t, "SELECT a, LAST(b) INTO t FROM s WHERE c GROUP BY time(1h), a", Mode{}).Select(Rewrite{}))
}

func TestFill(t *testing.T) {
	for argument, want := range map[string]Fill{
		"previous": {Kind: FillPrevious}, "LINEAR": {Kind: FillLinear},
		"0": {Kind: FillConstant, Constant: "0"}, "null": {Kind: FillConstant, Constant: "NULL"}, `"it's"`: {Kind: FillConstant, Constant: "'it''s'"},
	} {
		require.Equal(t, want, mustParseBody(t, "SELECT SUM(a) INTO t FROM s GROUP BY time(1h) FILL("+argument+")", Mode{}).Fill)
	}
}

// The names are those that MySQL 9.6 gives.
func TestItemNames(t *testing.T) {
	for item, want := range map[string]string{
		"'abc'": "abc", `"x" 'y'`: "x", "1+ 2": "1+ 2", "(1+2)": "(1+2)", "(d)": "d", "-d": "-d", "+d": "d",
		"null": "NULL", "true": "true", "_utf8mb4'x'": "x", "x'41'": "x'41'", "1.50": "1.50", "+1": "1", "(1)": "1",
		"sum( d ) /* c */": "sum( d )", "t.g.D": "D", "count(/* x */ *)": "count(/* x */ *)", "N'a'": "a",
		"('a')": "a", "' a'": "a", "DATE '2020-01-01'": "DATE '2020-01-01'", "d `a``b`": "a`b",
	} {
		require.Equal(t, want, mustParseBody(t, "SELECT "+item+" INTO t FROM g", Mode{}).Items[0].Name, item)
	}
}

func TestWhereMentions(t *testing.T) {
	for condition, want := range map[string]bool{
		"TS > 0":                 true,
		"a AND HOUR(r.`ts`) = 1": true,
		"(SELECT ts) > 0":        true,
		"EXISTS (SELECT 1 FROM u WHERE u.a = r.ts)":    true,
		"a = 'ts' AND ts(b)":                           false,
		"m.ts > 0":                                     false,
		"a IN (SELECT a FROM u WHERE ts > 0)":          false,
		"a IN (SELECT a FROM u, v r WHERE r.ts > 0)":   false,
		"a IN (SELECT a FROM r JOIN v WHERE r.ts > 0)": false,
	} {
		body := mustParseBody(t, "SELECT MAX(ts) INTO t FROM s r JOIN m ON m.ts < r.ts WHERE "+condition, Mode{})
		require.Equal(t, want, body.WhereMentions("ts"), condition)
	}
}

func TestBodyErrors(t *testing.T) {
	const copying = "SELECT a INTO t FROM s "
	for code, cases := range map[sqlerr.Code]map[string]string{
		sqlerr.Syntax: {
			"":                             "expected SELECT",
			"DELETE FROM s":                "expected SELECT",
			"SELECT\n a b c INTO t FROM s": "line 2, position 6 near 'c INTO",
			"SELECT INTO t FROM s":         "near 'FROM s'",
			"SELECT a INTO FROM s":         "expected the name of the target table",
			"SELECT a INTO t u FROM s":     "near 'u FROM s': expected FROM",
			"SELECT a INTO t () FROM s":    "expected the name of a column",
			"SELECT a FROM s INTO t":       "in the order SELECT, INTO, FROM",
			"SELECT (a INTO t FROM s":      "expected )",
			"SELECT a) INTO t FROM s":      "closes nothing",
			copying + "; SELECT 1":         "it has one SELECT",
			copying + "WHERE":              "where the statement ends",
			copying + "WHERE a = = 1 AND a IN (" + strings.Repeat("1, ", 2000) + "1)": "near '= 1 AND",
			copying + "WHERE a COLLATE nosuch":                                        "nosuch",
			copying + "GROUP BY a,":                                                   "a comma too many",
			copying + "GROUP BY time()":                                               "expected a duration",
			copying + "GROUP BY time(1hour)":                                          "unknown unit",
			copying + "GROUP BY time(1h) a":                                           "expected a comma",
			copying + "GROUP BY time(1h) FILL(none)":                                  "expected PREVIOUS, LINEAR or a constant",
			copying + "GROUP BY time(1h) FILL(0) HAVING a":                            "in the order",
		},
		sqlerr.WrongArguments: {
			"SELECT a FROM s":                                             "write SELECT ... INTO target",
			"SELECT a INTO OUTFILE 'f' FROM s":                            "stores its results in a table",
			"SELECT 1 INTO t":                                             "reads a source table",
			"SELECT 1 INTO t FROM DUAL":                                   "reads a source table",
			"SELECT a INTO t FROM (SELECT 1 a) x JOIN s":                  "cannot be a derived table",
			"WITH x AS (SELECT 1) " + copying:                             "cannot have WITH",
			"SELECT DISTINCT a INTO t FROM s":                             "list those columns in GROUP BY",
			"SELECT SUM(a) OVER () INTO t FROM s":                         "window function",
			"SELECT FIRST(a, b) INTO t FROM s":                            "write FIRST(x)",
			"SELECT (SELECT LAST(a) FROM u) INTO t FROM s":                "cannot be in a subquery",
			"SELECT *, SUM(a) INTO t FROM s":                              "cannot select *",
			"SELECT * INTO t FROM s r, u":                                 "write `r`.*",
			"SELECT s.a, u.A INTO t FROM s, u":                            "two columns of the target would be named `A`",
			"SELECT a, b INTO t (c, c) FROM s":                            "two columns",
			"SELECT a '' INTO t FROM s":                                   "empty name",
			"SELECT SUM(a) n INTO t FROM s GROUP BY n":                    "is an aggregate",
			"SELECT SUM(a) INTO t FROM s GROUP BY time(1h), b":            "b must be a select item",
			copying + "UNION SELECT b FROM u":                             "cannot have UNION",
			copying + "ORDER BY a":                                        "leave out ORDER BY",
			copying + "LIMIT 1":                                           "leave out LIMIT",
			copying + "FOR SHARE":                                         "takes no locks",
			copying + "WHERE (SELECT 1 FROM u LOCK IN SHARE MODE)":        "takes no locks",
			copying + "WHERE a IN (WITH x AS (SELECT 1) SELECT * FROM x)": "cannot have WITH",
			copying + "WHERE a = ?":                                       "cannot use ?",
			copying + "WHERE a = @v":                                      "cannot use @v",
			copying + "WHERE a = @@time_zone":                             "cannot use @@time_zone",
			copying + "WHERE LAST(a) > 0":                                 "write that condition in HAVING",
			copying + "GROUP BY 2":                                        "a position from 1 to 1",
			copying + "GROUP BY 0":                                        "a position from 1 to 1",
			copying + "GROUP BY a WITH ROLLUP":                            "WITH ROLLUP",
			copying + "GROUP BY time(1h), time(1d)":                       "one time()",
			copying + "GROUP BY a FILL(0)":                                "needs buckets",
			copying + "WHERE " + strings.Repeat("(", 10_000):              "levels deep",
			copying + "WHERE " + strings.Repeat("!", 90_000) + "a":        "levels deep",
			copying + "WHERE a" + strings.Repeat("+1", 40_000):            "levels deep",
			copying + "WHERE a" + strings.Repeat("+1", 60_000):            "at most 100000 words",
		},
	} {
		for source, mention := range cases {
			_, err := ParseBody(source, Mode{})
			requireError(t, err, code, mention, source[:min(len(source), 80)])
		}
	}
}
