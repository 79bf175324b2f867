package sql

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

func requireClientError(t *testing.T, err error) {
	require.Contains(t, []sqlerr.Code{sqlerr.Syntax, sqlerr.WrongArguments}, sqlerr.From(err).Code, err)
}

func FuzzParse(f *testing.F) {
	for source := range statementCases {
		f.Add(source, false, false)
	}
	f.Add("CREATE CQ q RESAMPLE EVERY 1mo BOUNDARY 0 RANGE 2mo, 1d TIME ZONE 'UTC' BEGIN "+richBody+"; END; DO 1", true, true)
	f.Fuzz(func(t *testing.T, source string, ansi, plainBackslash bool) {
		mode := Mode{ansi, plainBackslash}
		stmt, end, err := Parse(source, mode)
		if err != nil {
			requireClientError(t, err)
			return
		}
		require.Equal(t, stmt == nil, end == 0)
		require.True(t, end == 0 || end == len(source) || source[end-1] == ';')
		if create, ok := stmt.(*CreateCQ); ok {
			rewrite := Rewrite{Stamp: "S", Filter: "F", TimeColumn: "ts"}
			require.Equal(t, create.Body.Select(rewrite), mustParseBody(t, create.Body.Text, mode).Select(rewrite))
			require.Equal(t, create.Body.Text, parseCreate(t, create.Text, mode).Body.Text)
		}
	})
}

// What Select writes must read back, in the default mode, as the same query.
func FuzzParseBody(f *testing.F) {
	f.Add(richBody, false, false)
	f.Add(`SELECT "a", 'b\' c, x'41', 1--1 INTO t FROM s /*! WHERE a LIKE 'x' ESCAPE '|' */`, true, true)
	f.Add("SELECT s.*, CASE WHEN a THEN _utf8mb4'b' END e INTO t FROM s, u", false, false)
	f.Fuzz(func(t *testing.T, source string, ansi, plainBackslash bool) {
		body, err := ParseBody(source, Mode{ansi, plainBackslash})
		if err != nil {
			requireClientError(t, err)
			return
		}
		plain := body.Select(Rewrite{})
		head := strings.TrimSpace("SELECT "+body.render(body.modifiers, Rewrite{})) + " " + body.selectList(Rewrite{})
		again := mustParseBody(t, head+" INTO t (c)"+plain[len(head):], Mode{})
		require.Equal(t, plain, again.Select(Rewrite{}))
		require.Equal(t, body.Tables, again.Tables)
	})
}

func FuzzRedact(f *testing.F) {
	for _, statement := range passwordStatements {
		f.Add("PREPARE s FROM " + QuoteString(strings.ReplaceAll(statement, "PW", "'x'")))
	}
	f.Fuzz(func(t *testing.T, source string) {
		if got := Redact(source, Mode{}); got != source {
			require.Contains(t, got, secret)
		}
	})
}
