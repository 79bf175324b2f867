package exec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/procedure"
	"github.com/cqsql/cqsql/exec/rewrite"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// call runs a stored procedure as a script: each of its statements is a query
// and a statement of its own, and is retried, committed or undone alone.
func (q *query) call(call *ast.Call, args []sql.Expression) error {
	q.procedure = call.ProcName.String()
	q.beginScript()
	host := &scriptHost{caller: caller{q}, results: resultSets{Sink: q.sink}}
	ctx := q.session.newContext(q)
	var outputs outputs
	var output func(procedure.Value) error
	client, takesOutputs := q.sink.(OutputSink)
	if takesOutputs {
		output = outputs.add
	}
	err := procedure.Call(ctx, host, call, args, output)
	if err == nil {
		err = q.seal()
	}
	if err == nil {
		err = host.results.endBroken()
	}
	if err == nil && outputs.row != nil {
		err = client.Outputs(ctx, outputs.columns, outputs.row)
	}
	if err == nil {
		q.sink.OK(types.OkResult{RowsAffected: host.results.affected})
	}
	return err
}

// OutputSink is a Sink that takes the OUT and INOUT parameters of a prepared CALL, as a whole result.
type OutputSink interface {
	Outputs(ctx *sql.Context, columns sql.Schema, row sql.Row) error
}

type outputs struct {
	columns sql.Schema
	row     sql.Row
}

func (o *outputs) add(v procedure.Value) error {
	o.columns, o.row = append(o.columns, &sql.Column{Name: "?", Type: v.Type, Nullable: true}), append(o.row, v.Value)
	return nil
}

// caller is what the two hosts of procedures have in common.
type caller struct{ *query }

func (c caller) Explain(err error) *sqlerr.Error { return c.explain(err) }

// maxCalls is how many procedures may be running within each other.
const maxCalls = 64

func (c caller) Enter(p *procedure.Procedure, run func() error) error {
	s, name := c.session, strings.ToLower(p.Database+"."+p.Name)
	if slices.Contains(s.calls, name) {
		return sqlerr.New(sqlerr.RecursionLimit, "Recursive limit 0 was exceeded for routine %s: a procedure cannot call itself", p.Name)
	}
	if len(s.calls) == maxCalls {
		return sqlerr.New(sqlerr.TooDeep, "Procedures nest too deeply: whatever max_nesting_depth is, they can be %d deep", maxCalls)
	}
	as, err := s.definers.OfProcedure(s.acting, p.Procedure, p.AsInvoker)
	if err != nil {
		return err
	}
	s.calls = append(s.calls, name)
	defer func() { s.calls = s.calls[:len(s.calls)-1] }()
	return s.within(p.Database, p.SQLMode, as, run)
}

// findProcedure returns what a CALL names, if the session may call it.
func (st *Statement) findProcedure(call *ast.Call) (*procedure.Procedure, error) {
	if call.AsOf != nil {
		return nil, sqlerr.New(sqlerr.NotSupported, "AS OF is not supported")
	}
	if err := st.Authorize(&parse.Statement{}, &ast.Call{ProcName: call.ProcName}); err != nil {
		return nil, err
	}
	stored, err := st.access.Schema(st.ctx)
	if err != nil {
		return nil, err
	}
	record, ok := schema.Find[*schema.Procedure](stored, cmp.Or(call.ProcName.Qualifier.String(), st.session.GetCurrentDatabase()), call.ProcName.Name.String())
	if !ok {
		return nil, sql.ErrStoredProcedureDoesNotExist.New(call.ProcName.String())
	}
	return st.compile(record)
}

func (st *Statement) compile(record *schema.Procedure) (*procedure.Procedure, error) {
	collation, err := st.access.DatabaseCollation(st.ctx, record.Database)
	if err != nil {
		return nil, err
	}
	return procedure.Compile(st.ctx, record, collation, st.session.parseOptions().MaxDepth)
}

// NewStoredProcParam keeps nothing. The engine would keep each parameter for the
// whole session, and put it in the place of any argument of the same name.
func (s *Session) NewStoredProcParam(_ string, param *sql.StoredProcParam) *sql.StoredProcParam {
	return param
}

// scriptHost runs a client's CALL.
type scriptHost struct {
	caller
	results resultSets
}

func (h *scriptHost) Find(call *ast.Call) (p *procedure.Procedure, err error) {
	s := h.session
	finding := s.begin(h.query, "CALL "+call.ProcName.String(), &Collector{})
	defer finding.end()
	err = finding.transact(parse.Reads, func(st *Statement) error {
		p, err = st.findProcedure(call)
		return err
	})
	return p, err
}

func (h *scriptHost) Run(stmt *parse.Statement, args []sql.Expression) error {
	return h.runChild(stmt, args, &h.results)
}

func (h *scriptHost) Query(stmt *parse.Statement, args []sql.Expression, visit func(sql.Schema, sql.Row) error) error {
	return h.runChild(stmt, args, &rowVisitor{visit: visit})
}

// resultSets passes on the results of a procedure's statements that have rows.
type resultSets struct {
	Sink
	inRows   bool
	affected uint64 // by the last statement
}

func (r *resultSets) Columns(ctx *sql.Context, columns sql.Schema) error {
	if err := r.endBroken(); err != nil {
		return err
	}
	r.inRows, r.affected = true, 0
	return r.Sink.Columns(ctx, columns)
}

func (r *resultSets) OK(result types.OkResult) { r.affected = result.RowsAffected }

func (r *resultSets) End(warnings int) error {
	if !r.inRows {
		return nil
	}
	r.inRows = false
	return r.Sink.End(warnings)
}

// endBroken ends a result that an error has cut short, once a handler has taken that.
func (r *resultSets) endBroken() error { return r.End(0) }

// rowVisitor is a Sink that shows its rows to a function.
type rowVisitor struct {
	Collector
	visit func(sql.Schema, sql.Row) error
}

func (v *rowVisitor) Row(_ *sql.Context, row sql.Row) error { return v.visit(v.Schema, row) }

// triggerHost runs the statements of a trigger, and of the procedures that it calls, as parts of the statement that fired it.
type triggerHost struct{ caller }

func (h triggerHost) Find(call *ast.Call) (*procedure.Procedure, error) {
	return h.statement.findProcedure(call)
}

func (h triggerHost) Run(stmt *parse.Statement, args []sql.Expression) error {
	switch stmt.AST.(type) {
	case *ast.Prepare, *ast.Execute, *ast.Deallocate:
		return sqlerr.New(sqlerr.NotInTrigger, "Dynamic SQL is not allowed in stored function or trigger")
	case *ast.Show, *ast.Explain:
		return errResultInTrigger
	}
	if query, ok := stmt.AST.(ast.SelectStatement); ok && query.GetInto() == nil {
		return errResultInTrigger
	}
	if h.session.controlOf(stmt) != nil || stmt.Effect() == parse.Defines {
		return rewrite.ErrCommitInTrigger
	}
	h.session.ClearWarnings()
	return h.Query(stmt, args, func(sql.Schema, sql.Row) error { return nil })
}

func (h triggerHost) Query(stmt *parse.Statement, args []sql.Expression, visit func(sql.Schema, sql.Row) error) error {
	if st := h.statement; stmt.Tableless {
		p, err := st.planOf(stmt, args, false)
		if err != nil {
			return err
		}
		return p.Read(st.ctx, st.access, valuesOf(args), func(row sql.Row) error { return visit(p.Result, row) })
	}
	before := h.budget.Used()
	result, err := h.statement.nested(stmt, args)
	defer h.budget.Release(h.budget.Used() - before)
	for i := 0; err == nil && i < len(result.Rows); i++ {
		err = visit(result.Schema, result.Rows[i])
	}
	return err
}

var errResultInTrigger = sqlerr.New(sqlerr.ResultInTrigger, "Not allowed to return a result set from a trigger")
