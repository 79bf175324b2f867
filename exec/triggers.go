package exec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/rewrite"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// mostParsedTriggers bounds what a session remembers. When it has more, it starts again.
const mostParsedTriggers = 256

// parsedTrigger is a stored trigger as one session has read it.
type parsedTrigger struct {
	*schema.Trigger
	stmt *parse.Statement
	ddl  *ast.DDL
}

func (t *parsedTrigger) spec() *ast.TriggerSpec { return t.ddl.TriggerSpec }

// storedTriggers returns a table's triggers, in the order that they fire.
func (st *Statement) storedTriggers(database, table string) (all []*parsedTrigger, err error) {
	stored, err := st.access.Schema(st.ctx)
	if err != nil {
		return nil, err
	}
	for record := range schema.In[*schema.Trigger](stored, database) {
		if !strings.EqualFold(record.Table, table) {
			continue
		}
		parsed, err := st.parseTrigger(record)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed)
	}
	slices.SortStableFunc(all, func(a, b *parsedTrigger) int { return a.Created.Compare(b.Created) })
	return parse.InFiringOrder(all, (*parsedTrigger).spec), nil
}

func (st *Statement) parseTrigger(record *schema.Trigger) (*parsedTrigger, error) {
	s := st.session
	if parsed := s.triggers[record]; parsed != nil {
		return parsed, nil
	}
	options := parse.ModeOf(record.SQLMode)
	options.MaxDepth, options.NoBackslashEscapes = s.parseOptions().MaxDepth, false // the stored text has been mended
	stmt, err := parse.Only(st.ctx, record.Create, options)
	if err != nil {
		return nil, err
	}
	ddl, ok := stmt.AST.(*ast.DDL)
	if !ok || ddl.TriggerSpec == nil {
		return nil, sqlerr.New(sqlerr.Internal, "The stored text of trigger %s does not create one", record.Name)
	}
	ddl.Table.DbQualifier, ddl.TriggerSpec.TrigName.Qualifier = ast.NewTableIdent(record.Database), ast.NewTableIdent(record.Database)
	if s.triggers == nil || len(s.triggers) >= mostParsedTriggers {
		s.triggers = map[*schema.Trigger]*parsedTrigger{}
	}
	s.triggers[record] = &parsedTrigger{record, stmt, ddl}
	return s.triggers[record], nil
}

// triggersFor is a [rewrite.Triggers].
func (st *Statement) triggersFor(table *catalog.Table, event plan.TriggerEvent) (fired []rewrite.Trigger, err error) {
	all, err := st.storedTriggers(table.Definition().Database, table.Name())
	for _, parsed := range all {
		if err == nil && strings.EqualFold(parsed.spec().Event, string(event)) {
			t := &firedTrigger{parsedTrigger: parsed, st: st}
			t.as, err = st.session.definers.OfTrigger(st.Acting(), parsed.Trigger)
			fired = append(fired, t)
		}
	}
	return fired, err
}

// firedTrigger is a trigger at one place in a plan.
type firedTrigger struct {
	*parsedTrigger
	st *Statement
	as *account.Authority
}

func (t *firedTrigger) Within(run func() error) error {
	return t.st.session.within(t.Database, t.SQLMode, t.as, run)
}

func (t *firedTrigger) Bind() (*plan.CreateTrigger, error) {
	const bytesPerByte = 64 // of its plan: triggers that fire others can make those countless
	st := t.st
	if err := cmp.Or(st.ctx.Err(), st.parts.Add(max(bytesPerByte*int64(len(t.Create)), leastStoredSize))); err != nil {
		return nil, err
	}
	if _, err := rewrite.BeforeBinding(t.ddl, nil); err != nil {
		return nil, err
	}
	for _, privilege := range account.NeededByTrigger(t.spec().Body) {
		if err := st.Require(privilege, t.Database, t.Table); err != nil {
			return nil, err
		}
	}
	if err := st.Authorize(t.stmt, t.spec().Body); err != nil {
		return nil, err
	}
	st.session.unguard() // until Within returns
	builder := planbuilder.New(st.ctx, st.session.engine.analyzer.Catalog, nil)
	builder.TriggerCtx().Call = true
	node, _, err := builder.BindOnly(t.ddl, t.stmt.Source, nil)
	bound, _ := node.(*plan.CreateTrigger)
	return bound, err
}

// withBindableBody leaves a new trigger's body unchecked if it names what its creator cannot read yet, as in a dump.
func (st *Statement) withBindableBody(stmt ast.Statement) ast.Statement {
	create, ok := stmt.(*ast.DDL)
	if !ok || create.TriggerSpec == nil || create.TriggerSpec.Body == nil {
		return stmt
	}
	bindable := true
	try := func(name ast.TableName) {
		table, _ := st.FindTable(name)
		bindable = bindable && table != nil && st.Require(sql.PrivilegeType_Select, table.Definition().Database, table.Name()) == nil
	}
	var visit parse.Visitor
	visit = func(node ast.SQLNode) ast.SQLNode {
		switch n := node.(type) {
		case *ast.Call:
			bindable = false
		case *ast.Insert:
			try(n.Table)
		case *ast.AliasedTableExpr:
			if name, isStored := account.StoredName(n); isStored {
				try(name)
			}
		}
		parse.EachChild(node, visit)
		return nil
	}
	if visit(create.TriggerSpec.Body); bindable {
		return stmt
	}
	bare, spec := *create, *create.TriggerSpec
	bare.TriggerSpec, spec.Body = &spec, &ast.BeginEndBlock{}
	return &bare
}

// checkTriggerOrder refuses a new trigger that FOLLOWS or PRECEDES none of its like.
func (st *Statement) checkTriggerOrder(create *plan.CreateTrigger) error {
	table, ok := create.Table.(sql.Nameable)
	if create.TriggerOrder == nil || !ok {
		return nil
	}
	other := create.TriggerOrder.OtherTriggerName
	all, err := st.storedTriggers(create.Database().Name(), table.Name())
	if err != nil || slices.ContainsFunc(all, func(t *parsedTrigger) bool {
		return strings.EqualFold(t.Name, other) && t.spec().Time == create.TriggerTime && t.spec().Event == create.TriggerEvent
	}) {
		return err
	}
	return sqlerr.New(sqlerr.NoTriggerToFollow, "Referenced trigger '%s' for the given action time and event type does not exist.", other)
}

// checkTriggerDrop keeps a trigger by which another's place is given.
func (st *Statement) checkTriggerDrop(drop *plan.DropTrigger) error {
	stored, err := st.access.Schema(st.ctx)
	if err != nil {
		return err
	}
	for record := range schema.In[*schema.Trigger](stored, drop.Database().Name()) {
		t, _ := st.parseTrigger(record) // one that cannot be read has no place
		if t != nil && t.spec().Order != nil && strings.EqualFold(t.spec().Order.OtherTriggerName, drop.TriggerName) {
			return sql.ErrTriggerCannotBeDropped.New(drop.TriggerName, t.Name)
		}
	}
	return nil
}
