package exec

import (
	"errors"
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/direct"
	"github.com/cqsql/cqsql/exec/lineage"
	"github.com/cqsql/cqsql/exec/parse"
)

// mostShapes bounds what a session remembers. When it has more, it starts again.
const mostShapes = 256

// retryEvery is how often a shape with no plan is compiled again, as its table may have changed.
const retryEvery = 100

// directPlans are a session's plans, by the text of their shapes.
type directPlans struct {
	basis   planBasis
	byShape map[string]*directPlan
	used    int // for SHOW STATUS
}

// planBasis is all that a plan, and the right to run it, depend on.
type planBasis struct {
	schema            *schema.Schema
	grants            uint64
	database, sqlMode string
}

// directPlan is what is known of a shape. It is compiled when it is seen again.
type directPlan struct {
	*direct.Plan // nil if it has none
	compiled     bool
	refusals     int
	columns      sql.Schema
	origins      []lineage.Origin
}

// wantsDirect reports whether a shape is worth trying.
func (s *Session) wantsDirect(shape *direct.Shape) bool {
	if s.selectLimit != math.MaxInt64 || s.maxExecutionTime > 0 || s.safeUpdates || s.next != nil || s.charsets.Client == sql.CharacterSet_binary ||
		s.killedError() != nil || s.tablesHolder != nil || s.globalHolder != nil {
		return false
	}
	if known := s.direct.byShape[shape.Text]; known != nil {
		if known.Plan == nil && known.compiled {
			known.refusals++
			known.compiled = known.refusals%retryEvery != 0
		}
		return known.Plan != nil || !known.compiled
	}
	if len(s.direct.byShape) >= mostShapes || s.direct.byShape == nil {
		s.direct.byShape = map[string]*directPlan{}
	}
	s.direct.byShape[strings.Clone(shape.Text)] = &directPlan{}
	return shape.Rows > 1
}

// runText runs a request's text directly if it can.
func (q *query) runText(text string) (ran bool, err error) {
	const bytesPerByte = 64 // that its constants and their values can take
	if len(text) > 4096 {
		if q.budget.Reserve(bytesPerByte*int64(len(text))) != nil {
			return false, nil
		}
		defer q.budget.Release(bytesPerByte * int64(len(text)))
	}
	shape, ok := direct.Split(text, q.session.Mode())
	if !ok || shape.HasParameters() || !q.session.wantsDirect(&shape) {
		return false, nil
	}
	q.setText(strings.TrimRight(strings.TrimSpace(text), "; \t\r\n"))
	return q.runDirect(&shape, nil)
}

// runDirect runs a statement and sends its result, unless it has no plan or the plan declines.
func (q *query) runDirect(shape *direct.Shape, params []sql.Expression) (ran bool, err error) {
	s, effect := q.session, parse.Reads
	if shape.Writes {
		effect = parse.Writes
	}
	q.enter(Optimization)
	s.ClearWarnings()
	err = q.transactAsGranted(effect, func(st *Statement) error {
		return st.executeDirect(shape, direct.Values{Constants: shape.Constants, Params: params})
	})
	switch {
	case errors.Is(err, direct.ErrDeclined):
		return false, nil
	case err != nil:
		return true, err
	}
	s.direct.used++
	return true, q.sink.End(s.warnings)
}

func (st *Statement) executeDirect(shape *direct.Shape, values direct.Values) error {
	p, err := st.directPlanOf(shape)
	if err != nil {
		return err
	}
	st.lockAsIsolated()
	if st.query.enter(Execution); shape.Writes {
		st.access.ReadLatest()
	}
	result, err := p.Run(st.ctx, st.access, values)
	if err != nil {
		return err
	}
	last := st.session.GetLastQueryInfo()
	if shape.Writes {
		st.held.OK(result.OK)
		last.RowCount.Store(int64(result.OK.RowsAffected))
		return nil
	}
	st.held, st.session.origins = Collector{Schema: p.columns, Rows: result.Rows}, p.origins
	last.RowCount.Store(-1)
	last.FoundRows.Store(int64(len(result.Rows)))
	return nil
}

func (st *Statement) directPlanOf(shape *direct.Shape) (*directPlan, error) {
	s := st.session
	tables, err := st.access.Schema(st.ctx)
	if err != nil {
		return nil, err
	}
	basis := planBasis{tables, s.engine.Catalog.Accounts().Revision(), s.GetCurrentDatabase(), s.sqlMode}
	if basis != s.direct.basis {
		s.direct.basis = basis
		for _, p := range s.direct.byShape {
			if p.Plan != nil {
				*p = directPlan{}
			}
		}
	}
	p := s.direct.byShape[shape.Text]
	if !p.compiled {
		st.compileDirect(p, shape)
	}
	if p.Plan == nil {
		return nil, direct.ErrDeclined
	}
	return p, nil
}

// compileDirect keeps a plan only if the engine accepts the shape. The general path reports whatever is wrong.
func (st *Statement) compileDirect(p *directPlan, shape *direct.Shape) {
	defer st.session.ClearWarnings()
	stmt, err := parse.Only(st.ctx, shape.Text, st.session.parseOptions())
	if err == nil {
		p.Plan = direct.Compile(st.ctx, st.access, stmt.AST, len(shape.Constants)/shape.Rows)
	}
	if p.Plan != nil && !st.checkDirect(p, stmt) {
		p.Plan = nil
	}
	p.compiled = st.query.Err() == nil && st.access.Failure() == nil
}

func (st *Statement) checkDirect(p *directPlan, stmt *parse.Statement) bool {
	if stmt.Effect() == parse.Writes {
		bound, _, err := st.bind(stmt, p.Samples)
		return err == nil && p.Learn(st.ctx, bound)
	}
	node, err := st.plan(stmt, p.Samples)
	if err != nil {
		return false
	}
	p.columns, p.origins = node.Schema(st.ctx), st.session.origins
	return true
}
