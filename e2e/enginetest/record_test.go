package enginetest

import (
	"slices"
	"strings"
	"testing"

	suites "github.com/dolthub/go-mysql-server/enginetest"
	"github.com/dolthub/go-mysql-server/enginetest/queries"
	"github.com/dolthub/go-mysql-server/enginetest/scriptgen/setup"
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/stretchr/testify/require"
	kinds "gopkg.in/src-d/go-errors.v1"
)

// scenario is all that a suite does with one new database.
type scenario struct {
	name  string
	steps []*step
}

// step is one statement. It is a case if the suite asserts its answer.
type step struct {
	session                 int
	user                    string
	database, databaseAfter string
	text                    string
	args                    []any
	prepared                bool

	want   answer
	isCase bool
}

// recorder is a harness for the memory back end that notes every statement and
// its answer. The suite still makes its assertions, so each noted answer is one that it expects.
type recorder struct {
	*suites.MemoryHarness
	setup     []setup.SetupScript
	scenarios []*scenario
	last      *step
}

var (
	_ suites.ResultEvaluationHarness = (*recorder)(nil)
	_ suites.ClientHarness           = (*recorder)(nil)
)

func (r *recorder) Setup(scripts ...[]setup.SetupScript) {
	r.setup = slices.Concat(scripts...)
	r.MemoryHarness.Setup(scripts...)
}

func (r *recorder) NewEngine(t *testing.T) (suites.QueryEngine, error) {
	engine, err := r.MemoryHarness.NewEngine(t)
	s := &scenario{name: scriptName(t)}
	if len(r.setup) == 0 {
		r.setup = setup.MydbData
	}
	for _, text := range slices.Concat(r.setup...) {
		if !strings.Contains(text, "update histogram") { // which makes up statistics for the memory back end
			s.steps = append(s.steps, &step{user: "root", text: text})
		}
	}
	r.scenarios = append(r.scenarios, s)
	return &recordingEngine{QueryEngine: engine, recorder: r, scenario: s}, err
}

func (r *recorder) EvaluateQueryResults(t *testing.T, expected []sql.Row, columns []*sql.Column, schema sql.Schema, rows []sql.Row, text string, _ queries.WrapBehavior) {
	suites.CheckResults(r.NewContext(), t, r.MemoryHarness, expected, columns, schema, rows, text, nil)
	r.last.isCase = true
	r.last.want.allowAnyWhere(expected)
	if s := r.scenarios[len(r.scenarios)-1]; s.name == "" {
		s.name = scriptName(t)
	}
}

func (r *recorder) EvaluateExpectedError(t *testing.T, expected string, err error) {
	require.EqualError(t, err, expected)
}

func (r *recorder) EvaluateExpectedErrorKind(t *testing.T, expected *kinds.Kind, err error) {
	require.True(t, expected.Is(err), "%v", err)
}

// scriptName returns the name of the suite's subtest that t is in.
func scriptName(t *testing.T) string {
	const depth = 3 // the test, the suite and its recording
	if parts := strings.Split(t.Name(), "/"); len(parts) > depth {
		return parts[depth]
	}
	return ""
}

type recordingEngine struct {
	suites.QueryEngine
	recorder *recorder
	scenario *scenario
	sessions []sql.Session
	prepared bool
}

func (e *recordingEngine) IsServerBacked() bool { return false }

func (e *recordingEngine) PrepareQuery(ctx *sql.Context, text string) (sql.Node, error) {
	node, err := e.QueryEngine.PrepareQuery(ctx, text)
	if e.prepared = true; err != nil {
		s := e.note(ctx, text, nil)
		s.want, s.isCase = expectedFailure(err), true
	}
	return node, err
}

func (e *recordingEngine) Query(ctx *sql.Context, text string) (sql.Schema, sql.RowIter, *sql.QueryFlags, error) {
	return e.QueryWithBindings(ctx, text, nil, nil, nil)
}

func (e *recordingEngine) QueryWithBindings(ctx *sql.Context, text string, parsed ast.Statement, bindings map[string]ast.Expr, flags *sql.QueryFlags) (sql.Schema, sql.RowIter, *sql.QueryFlags, error) {
	s := e.note(ctx, text, bindings)
	schema, iter, flags, err := e.QueryEngine.QueryWithBindings(ctx, text, parsed, bindings, flags)
	if err != nil {
		s.want, s.isCase = expectedFailure(err), true
		return nil, nil, nil, err
	}
	rows, err := sql.RowIterToRows(ctx, iter)
	if s.databaseAfter = ctx.GetCurrentDatabase(); err != nil {
		s.want, s.isCase = expectedFailure(err), true
		return schema, failingRows{err}, flags, nil
	}
	s.want = expectedRows(ctx, schema, rows)
	return schema, sql.RowsToRowIter(rows...), flags, nil
}

func (e *recordingEngine) note(ctx *sql.Context, text string, bindings map[string]ast.Expr) *step {
	if !slices.Contains(e.sessions, ctx.Session) {
		e.sessions = append(e.sessions, ctx.Session)
	}
	s := &step{
		session: 1 + slices.Index(e.sessions, ctx.Session), user: ctx.Client().User, prepared: e.prepared || len(bindings) > 0,
		database: ctx.GetCurrentDatabase(), databaseAfter: ctx.GetCurrentDatabase(),
	}
	s.text, s.args = withPlaceholders(text, bindings)
	e.scenario.steps, e.recorder.last, e.prepared = append(e.scenario.steps, s), s, false
	return s
}

type failingRows struct{ err error }

func (f failingRows) Next(*sql.Context) (sql.Row, error) { return nil, f.err }
func (f failingRows) Close(*sql.Context) error           { return nil }
