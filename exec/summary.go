package exec

import (
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/bind"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/rollup"
	"github.com/cqsql/cqsql/exec/vector"
)

// Summarizing is a query as plan.Summarize has made it.
type Summarizing struct {
	*rollup.Definition
	Table *schema.Table
	st    *Statement
	bound *plan.Statement
}

// Summarize binds a query whose first key is a TIME_BUCKET. It returns nil if that can have no summary.
func (st *Statement) Summarize(text string) (*Summarizing, error) {
	stmt, err := st.parse(text)
	if err != nil {
		return nil, err
	}
	bound, err := st.bind(stmt, stmt.AST, bind.Options{Internal: true})
	if err != nil {
		return nil, err
	}
	definition, err := plan.Summarize(st.ctx, bound)
	if definition == nil {
		return nil, err
	}
	return &Summarizing{definition, bound.Sources[0].Table, st, bound}, nil
}

// Read runs it, once, on the statement's latest view. With no renewal it reads the whole table. It gives its first batch only when it has read all.
func (s *Summarizing) Read(renews *plan.Renewal, visit func(*vector.Batch) error) error {
	s.bound.Renews = renews
	s.st.access.ReadLatest()
	p, err := s.st.optimize(s.bound, nil)
	if err != nil {
		return err
	}
	return p.ReadBatches(s.st.ctx, s.st.access, visit)
}
