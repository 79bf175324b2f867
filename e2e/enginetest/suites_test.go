package enginetest

import (
	"regexp"
	"strings"
	"testing"

	suites "github.com/dolthub/go-mysql-server/enginetest"
	"github.com/dolthub/go-mysql-server/enginetest/queries"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// suite is a group of the engine's tests.
type suite struct {
	name   string
	record func(t *testing.T) []*scenario
}

type engineTest = func(*testing.T, suites.Harness)

func onMemory(name string, tests ...engineTest) suite {
	return suite{name, func(t *testing.T) (all []*scenario) {
		for _, test := range tests {
			r := &recorder{MemoryHarness: suites.NewDefaultMemoryHarness()}
			t.Run("memory", func(t *testing.T) { test(t, r) })
			all = append(all, r.scenarios...)
		}
		return all
	}}
}

var allSuites = []suite{
	onMemory("queries", suites.TestQueries, suites.TestQueryErrors, suites.TestOrderByGroupBy, suites.TestColumnAliases,
		suites.TestDerivedTableOuterScopeVisibility, suites.TestAmbiguousColumnResolution, suites.TestTupleQueries, suites.TestConvert,
		suites.TestWindowFunctions, suites.TestWindowRowFrames, suites.TestWindowRangeFrames, suites.TestNamedWindows,
		suites.TestJSONTableQueries, suites.TestNullRanges, suites.TestBlobs, suites.TestDateParse),
	onMemory("joins", suites.TestJoinQueries, suites.TestLateralJoinQueries, suites.TestNaturalJoin, suites.TestNaturalJoinEqual,
		suites.TestNaturalJoinDisjoint, suites.TestInnerNestedInNaturalJoins, suites.TestSQLLogicTests),
	onMemory("writes", suites.TestInsertInto, suites.TestInsertIgnoreInto, suites.TestInsertIntoErrors, suites.TestInsertDuplicateKeyKeyless,
		suites.TestIgnoreIntoWithDuplicateUniqueKeyKeyless, suites.TestReplaceInto, suites.TestReplaceIntoErrors, suites.TestUpdate,
		suites.TestUpdateIgnore, suites.TestUpdateErrors, suites.TestDelete, suites.TestDeleteErrors, suites.TestTruncate, suites.TestPkOrdinalsDML),
	onMemory("scripts", suites.TestScripts, suites.TestNumericErrorScripts, suites.TestViews, suites.TestJSONTableScripts,
		func(t *testing.T, h suites.Harness) { suites.TestJsonScripts(t, h, nil) }),
	onMemory("ddl", suites.TestCreateTable, suites.TestDropTable, suites.TestRenameTable, suites.TestRenameColumn, suites.TestAddColumn,
		suites.TestModifyColumn, suites.TestDropColumn, suites.TestDropColumnKeylessTables, suites.TestAlterTable, suites.TestAddDropPks,
		suites.TestCreateDatabase, suites.TestDropDatabase, suites.TestPkOrdinalsDDL, suites.TestColumnDefaults, suites.TestGeneratedColumns,
		suites.TestCreateCheckConstraints, suites.TestChecksOnInsert, suites.TestChecksOnUpdate, suites.TestDisallowedCheckConstraints,
		suites.TestDropCheckConstraints),
	onMemory("indexes", suites.TestIndexes, suites.TestIndexPrefix, suites.TestIndexedExpressions, suites.TestComplexIndexQueries),
	onMemory("foreign_keys", suites.TestForeignKeys, suites.TestCreateForeignKeys, suites.TestDropForeignKeys),
	onMemory("triggers", suites.TestTriggers, suites.TestTriggerErrors, suites.TestShowTriggers),
	{"transactions", transactionScenarios},
	onMemory("privileges", func(t *testing.T, h suites.Harness) {
		client, _ := h.(suites.ClientHarness) // a recorder is one
		suites.TestUserPrivileges(t, client)
	}),
	onMemory("prepared", suites.TestPrepared, suites.TestPreparedInsert, suites.TestPreparedStatements, suites.TestQueriesPrepared,
		suites.TestInsertQueriesPrepared, suites.TestUpdateQueriesPrepared, suites.TestDeleteQueriesPrepared, suites.TestReplaceQueriesPrepared),
}

var clientComment = regexp.MustCompile(`client (\w)`)

// transactionScenarios takes the answers from the scripts themselves, as the memory back end cannot run them.
func transactionScenarios(*testing.T) (all []*scenario) {
	for _, script := range queries.TransactionTests {
		s := &scenario{name: strings.ReplaceAll(script.Name, " ", "_"), steps: []*step{{user: "root", text: "CREATE DATABASE mydb"}}}
		add := func(st step) {
			st.user, st.database, st.databaseAfter = "root", "mydb", "mydb"
			s.steps = append(s.steps, &st)
		}
		for _, text := range script.SetUpScript {
			add(step{text: text})
		}
		for _, a := range script.Assertions {
			want := expectedRows(sql.NewEmptyContext(), nil, a.Expected)
			if a.ExpectedErr != nil {
				want = expectedFailure(a.ExpectedErr.New())
			} else if a.ExpectedErrStr != "" {
				want = answer{number: sqlerr.Unknown, message: a.ExpectedErrStr}
			}
			if !a.Skip {
				session := int(clientComment.FindStringSubmatch(a.Query)[1][0])
				add(step{session: session, text: a.Query, want: want, isCase: a.Expected != nil || want.number != 0})
			}
		}
		all = append(all, s)
	}
	return all
}
