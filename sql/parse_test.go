package sql

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/kill"
)

const simpleBody = "BEGIN SELECT SUM(v) AS v INTO t FROM s END"

func text(s string) Value   { return Value{Kind: TextValue, Text: s} }
func number(s string) Value { return Value{Kind: NumberValue, Text: s} }
func param(i int) Value     { return Value{Kind: ParamValue, Index: i} }

func months(n int64) *calendar.Duration        { return &calendar.Duration{Months: n} }
func fixed(d time.Duration) *calendar.Duration { return &calendar.Duration{Fixed: d} }

var (
	nameQ = Name{Name: "q"}

	statementCases = map[string]Statement{
		"DROP CQ q": &DropCQ{Name: nameQ},
		"drop continuous query if exists `d b`.`a``b`": &DropCQ{Name: Name{"d b", "a`b"}, IfExists: true},
		"/* a */ DROP -- b\n /*!50000 CQ */ # c\n q":   &DropCQ{Name: nameQ},
		"ALTER CQ q PAUSE":                             &AlterCQ{Name: nameQ, Pause: true},
		"ALTER CONTINUOUS QUERY d.end resume":          &AlterCQ{Name: Name{"d", "end"}},
		"SHOW CQS":                                     &ShowCQs{},
		"show continuous queries":                      &ShowCQs{},
		"SHOW CREATE CQ q":                             &ShowCreateCQ{Name: nameQ},

		"REFRESH CQ q": &RefreshCQ{Name: nameQ},
		"REFRESH CQ q FROM 2024-01-01 TO 2024-02-01 NO WAIT":   &RefreshCQ{Name: nameQ, From: text("2024-01-01"), To: text("2024-02-01"), NoWait: true},
		"REFRESH CQ q FROM 2024-01-01 09:00:00.5 +01:00 TO -5": &RefreshCQ{Name: nameQ, From: text("2024-01-01 09:00:00.5 +01:00"), To: number("-5")},
		"REFRESH CQ q FROM 0 TO 2024-01-01T09:00:00.123Z":      &RefreshCQ{Name: nameQ, From: number("0"), To: text("2024-01-01T09:00:00.123Z")},
		"REFRESH CQ q FROM ? TO ?":                             &RefreshCQ{placeholders: placeholders{2}, Name: nameQ, From: param(0), To: param(1)},
		"REFRESH CQ q TO @`the end`":                           &RefreshCQ{Name: nameQ, To: Value{Kind: VariableValue, Text: "the end"}},
		"EXPLAIN CQ q":                                         &ExplainCQ{Name: nameQ},
		"EXPLAIN CONTINUOUS QUERY q FROM '2024-01-01' LIMIT ?": &ExplainCQ{placeholders: placeholders{1}, Name: nameQ, From: text("2024-01-01"), Limit: param(0)},
		"EXPLAIN CQ q FROM 2024-01-15T00:00:00-05:00 LIMIT 4":  &ExplainCQ{Name: nameQ, From: text("2024-01-15T00:00:00-05:00"), Limit: number("4")},

		"KILL QUERY 'id'":              &Kill{Kind: kill.Query, ID: text("id")},
		"KILL QUERY ? NO WAIT":         &Kill{placeholders: placeholders{1}, Kind: kill.Query, ID: param(0), NoWait: true},
		"kill transaction @tx no wait": &Kill{Kind: kill.Transaction, ID: Value{Kind: VariableValue, Text: "tx"}, NoWait: true},
		`KILL COMPUTE "id"`:            &Kill{Kind: kill.Job, ID: text("id")},
		"KILL 7":                       &KillConnection{ID: number("7")},
		"KILL CONNECTION ?":            &KillConnection{placeholders: placeholders{1}, ID: param(0)},
		"KILL /*!50000 QUERY */ 7":     &KillConnection{ID: number("7"), QueryOnly: true},
		"DROP NODE 'id'":               &DropNode{ID: text("id")},
		"WAIT FOR CONTINUOUS QUERY q":  &WaitForCQ{Name: nameQ},
		"MAINTAIN TABLE d.q":           &MaintainTable{Table: Name{"d", "q"}},
		"MAINTAIN TABLE q NO WAIT":     &MaintainTable{Table: nameQ, NoWait: true},
		"maintain table q analyze":     &MaintainTable{Table: nameQ, Activity: "ANALYZE"},

		"ALTER TABLE q SET MAINTENANCE (retention = '13mo', HISTORY = 7d, 'min_interval' = '10m', time_column = 'ts')": &SetMaintenance{
			Table: nameQ, Retention: months(13), History: fixed(7 * 24 * time.Hour), MinInterval: fixed(10 * time.Minute), TimeColumn: "ts",
		},
		"ALTER TABLE d.q SET MAINTENANCE (retention = 'OFF')": &SetMaintenance{Table: Name{"d", "q"}, Retention: &calendar.Duration{}},

		"SUBMIT JOB UPDATE t SET a = ';', b = ? -- c\n":                    &SubmitJob{placeholders: placeholders{1}, Statement: "UPDATE t SET a = ';', b = ?"},
		"SUBMIT JOB CREATE TABLE t (begin INT, event INT) /*! ENGINE=x */": &SubmitJob{Statement: "CREATE TABLE t (begin INT, event INT) /*! ENGINE=x */"},
		"SUBMIT JOB CREATE CQ q BEGIN SELECT a INTO t FROM s; END":         &SubmitJob{Statement: "CREATE CQ q BEGIN SELECT a INTO t FROM s; END"},
		"SUBMIT JOB " + procedure:                                          &SubmitJob{Statement: procedure},
	}
)

const procedure = "CREATE DEFINER = a@b PROCEDURE p() BEGIN IF 1 THEN SELECT CASE WHEN 1 THEN 2 END; END IF; CASE 1 WHEN 1 THEN DO 1; END CASE; END"

func TestParse(t *testing.T) {
	for source, want := range statementCases {
		got, end, err := Parse(source, Mode{})
		require.NoError(t, err, source)
		require.Equal(t, want, got, source)
		require.Len(t, source, end)

		script := source + " ; SELECT 'never closed"
		got, end, err = Parse(script, Mode{})
		require.NoError(t, err, script)
		require.Equal(t, want, got, script)
		require.Equal(t, " SELECT 'never closed", script[end:])
	}
}

func TestParseLeavesOtherStatementsAlone(t *testing.T) {
	for _, source := range []string{
		"", ";", "-- KILL 1", "'KILL' 1", "`kill` 1", "SELECT 1; KILL 1", "INSERT INTO cq VALUES ('open",
		"CREATE TABLE cq (a INT)", "CREATE OR REPLACE VIEW cq AS SELECT 1", "DROP TABLE node",
		"ALTER TABLE t ADD maintenance INT", "ALTER TABLE d.t ALTER a SET DEFAULT 1",
		"EXPLAIN cq", "EXPLAIN cq.t", "EXPLAIN continuous", "EXPLAIN SELECT 1", "SHOW CREATE TABLE cq", "SHOW TABLES",
	} {
		allocations := testing.AllocsPerRun(1, func() {
			if stmt, end, err := Parse(source, Mode{}); stmt != nil || end != 0 || err != nil {
				t.Errorf("%q gave %v, %d, %v", source, stmt, end, err)
			}
		})
		require.Zero(t, allocations, source)
	}
}

func parseCreate(t *testing.T, source string, mode Mode) *CreateCQ {
	t.Helper()
	stmt, _, err := Parse(source, mode)
	require.NoError(t, err, source)
	require.IsType(t, &CreateCQ{}, stmt)
	return stmt.(*CreateCQ)
}

func TestCreateCQClauses(t *testing.T) {
	everything := CreateCQ{
		Name: Name{"d", "q"}, OrReplace: true,
		Every: months(1), Boundary: "2024-01-31 09:00", StartOffset: months(12), EndOffset: fixed(90 * time.Minute),
		Policy: Discard, TimeZone: "Asia/Tokyo", TimeColumn: "at", Unit: time.Millisecond,
		RepairWithin: &calendar.Duration{Days: 14}, PartialEvery: fixed(time.Minute),
	}
	for head, want := range map[string]CreateCQ{
		"CREATE CQ q": {Name: nameQ},
		"CREATE OR REPLACE CQ d.q RESAMPLE EVERY 1mo BOUNDARY 2024-01-31 09:00 RANGE 1y, 1h30m TIMEOUT POLICY DISCARD " +
			"TIME ZONE 'Asia/Tokyo' TIME COLUMN at UNIT ms LATE DATA REPAIR WITHIN 2cw PARTIAL RESULTS EVERY 1m": everything,
		"create or replace continuous query `d`.`q` partial results every 1M late data repair within 2CW time column `at` unit MS " +
			"time zone 'Asia/Tokyo' timeout policy discard resample range 1YEAR,30m1h boundary '2024-01-31 09:00' every '1month'": everything,
		"CREATE CQ IF NOT EXISTS q RESAMPLE BOUNDARY 0 TIMEOUT POLICY BLOCKED LATE DATA IGNORE": {Name: nameQ, IfNotExists: true, Boundary: "0", IgnoreLate: true},
		"CREATE CQ q LATE DATA REPAIR EXCEPT d.a, `b` TIME ZONE 'UTC'":                          {Name: nameQ, TimeZone: "UTC", RepairExcept: []Name{{"d", "a"}, {"", "b"}}},
		"CREATE CQ q TIME COLUMN ts STORED IN 'UTC' LATE DATA REPAIR":                           {Name: nameQ, TimeColumn: "ts", StoredIn: "UTC"},
	} {
		got := parseCreate(t, " "+head+" "+simpleBody+" ; DO 1", Mode{})
		want.Body, want.Text = got.Body, head+" "+simpleBody
		require.Equal(t, &want, got)
	}
	require.Equal(t, Name{"a b", "q"}, parseCreate(t, `CREATE CQ "a b"."q" `+simpleBody, Mode{AnsiQuotes: true}).Name)
}

func TestCreateCQFindsItsEnd(t *testing.T) {
	for _, body := range []string{
		"SELECT a INTO t FROM s",
		"SELECT end, 'END;' INTO t FROM s WHERE end > 0 GROUP BY 2, end",
		"SELECT a INTO t FROM s WHERE CASE WHEN a THEN 1 END",
		"SELECT a /* END; */ INTO t FROM s /*! WHERE a */",
	} {
		for _, closing := range []string{" END", ";END", " ; -- c\n end"} {
			script := "CREATE CQ q BEGIN " + body + closing + "; COMMIT"
			stmt, end, err := Parse(script, Mode{})
			require.NoError(t, err, script)
			require.Equal(t, body, stmt.(*CreateCQ).Body.Text)
			require.Equal(t, " COMMIT", script[end:])
		}
	}
}

func requireError(t *testing.T, err error, code sqlerr.Code, mention, source string) {
	t.Helper()
	require.ErrorContains(t, err, mention, source)
	require.Equal(t, code, sqlerr.From(err).Code, "%s: %v", source, err)
}

func TestParseErrors(t *testing.T) {
	create := func(clauses string) string { return "CREATE CQ q " + clauses + " " + simpleBody }
	for code, cases := range map[sqlerr.Code]map[string]string{
		sqlerr.Syntax: {
			"DROP CQ":                            "line 1, position 8, where the statement ends: expected the name",
			"DROP CQ q\n  /* é */ x y\nz":        "line 2, position 11 near 'x y': expected the end of the statement",
			"DROP CQ IF q":                       "expected EXISTS",
			"DROP CQ ``":                         "1 to 64 characters",
			"DROP CQ " + strings.Repeat("é", 65): "1 to 64 characters",
			"DROP CONTINUOUS q":                  "expected QUERY",
			"ALTER CQ q STOP":                    "expected PAUSE or RESUME",
			"SHOW CQ":                            "expected CQS or CONTINUOUS QUERIES",
			"REFRESH TABLE t":                    "expected CQ or CONTINUOUS QUERY",
			"REFRESH CQ q FROM now()":            "expected an instant",
			"REFRESH CQ q NO":                    "expected WAIT",
			"EXPLAIN CQ q LIMIT -1":              "expected a number",
			"EXPLAIN CQ q LIMIT 'a'":             "expected a number",
			"KILL":                               "expected QUERY, TRANSACTION, COMPUTE, CONNECTION or",
			"KILL QUERY 1.5":                     "expected a connection's number",
			"KILL COMPUTE abc":                   "expected the id of the job, in quotes",
			"KILL QUERY 'abc":                    "never closed",
			"KILL 1 /* c":                        "never closed",
			"SUBMIT JOB;":                        "expected the statement to run",
			"SUBMIT JOB DELETE FROM `t":          "never closed",
			"MAINTAIN TABLE t VACUUM":            "expected COMPACT, EXPIRE, CLEANUP, ANALYZE, RETAIN or SETTLE",
			"ALTER TABLE t SET MAINTENANCE ()":   "expected retention, history",
			"ALTER TABLE t SET MAINTENANCE (history = 1d, HISTORY = 2d)": "history may be written only once",
			"CREATE CQ " + simpleBody:                                    "expected the name of the continuous query",
			"CREATE CQ q BEGIN SELECT a INTO t FROM s;":                  "leave out the one before END",
			"CREATE CQ q BEGIN END":                                      "near 'END': expected SELECT",
			create("EVERY 1h"):                                           "expected RESAMPLE, TIMEOUT POLICY",
			create("RESAMPLE EVERY 2months"):                             "position 28 near '2months BEGIN",
			create("RESAMPLE EVERY -1h"):                                 "no signs",
			create("RESAMPLE EVERY 1.5h"):                                "whole numbers",
			create("RESAMPLE EVERY 1 h"):                                 "1 has no unit",
			create("RESAMPLE EVERY"):                                     "expected a duration",
			create("RESAMPLE EVERY 1h EVERY 2h"):                         "EVERY may be written only once",
			create("RESAMPLE BOUNDARY ''"):                               "expected an instant",
			create("TIME ZONE 'a' TIME ZONE 'b'"):                        "TIME ZONE may be written only once",
			create("TIME ZONE UTC"):                                      "expected a time zone in quotes",
			create("TIME ZONE ''"):                                       "expected a time zone in quotes",
			create("TIME ts"):                                            "expected ZONE or COLUMN",
			create("TIME COLUMN ts UNIT h"):                              "expected s, ms, us or ns",
			create("TIMEOUT POLICY SKIP"):                                "expected BLOCKED or DISCARD",
			create("LATE DATA IGNORE WITHIN 1d"):                         "near 'WITHIN",
		},
		sqlerr.WrongArguments: {
			"CREATE OR REPLACE CQ IF NOT EXISTS q " + simpleBody:  "write one of them",
			create("RESAMPLE EVERY 9223372036854775807y"):         "overflow",
			create("RESAMPLE BOUNDARY ?"):                         "write the instant itself",
			"SUBMIT JOB SUBMIT JOB DO 1":                          "write SUBMIT JOB once",
			"ALTER TABLE t SET MAINTENANCE (ttl = '1d')":          "no maintenance option 'ttl'",
			"ALTER TABLE t SET MAINTENANCE (retention = '0d')":    "write 'off'",
			"ALTER TABLE t SET MAINTENANCE (history = '2 weeks')": "history: invalid duration",
		},
	} {
		for source, mention := range cases {
			stmt, _, err := Parse(source, Mode{})
			require.Nil(t, stmt, source)
			requireError(t, err, code, mention, source)
		}
	}
}
