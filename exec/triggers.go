package exec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	engineplan "github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/procedure"
	"github.com/cqsql/cqsql/exec/run"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// parsedTrigger is a stored trigger as one session has read it.
type parsedTrigger struct {
	*schema.Trigger
	stmt     *parse.Statement
	ddl      *ast.DDL
	compiled *procedure.Trigger // nil until it fires
	of       *schema.Table      // as it was then
}

func (t *parsedTrigger) spec() *ast.TriggerSpec { return t.ddl.TriggerSpec }

// storedTriggers returns a table's triggers, in the order that they fire.
func (st *Statement) storedTriggers(table *schema.Table) (all []*parsedTrigger, err error) {
	stored, err := st.access.Schema(st.ctx)
	if err != nil {
		return nil, err
	}
	for _, record := range stored.RelatedTo(table).Triggers {
		if parsed := st.session.triggers[record]; parsed != nil && parsed.compiled != nil && parsed.of != table {
			delete(st.session.triggers, record)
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
	keep(&s.triggers, record, &parsedTrigger{Trigger: record, stmt: stmt, ddl: ddl})
	return s.triggers[record], nil
}

// compileTrigger returns a trigger of a table ready to fire.
func (st *Statement) compileTrigger(t *parsedTrigger, def *schema.Table) (*procedure.Trigger, error) {
	if t.compiled != nil {
		return t.compiled, nil
	}
	collation, err := st.access.DatabaseCollation(st.ctx, def.Database)
	if err != nil {
		return nil, err
	}
	table, err := st.access.TableOf(def)
	if err != nil {
		return nil, err
	}
	compiled, err := procedure.CompileTrigger(t.stmt, t.spec(), table.Schema(st.ctx), collation)
	if err != nil {
		delete(st.session.triggers, t.Trigger) // its tree has been changed
		return nil, err
	}
	t.compiled, t.of = compiled, def
	return compiled, nil
}

func (h planHost) Triggers(def *schema.Table, kind plan.WriteKind) (before, after []run.Trigger, _ error) {
	all, err := h.storedTriggers(def)
	for _, t := range all {
		if err != nil || !strings.EqualFold(t.spec().Event, [...]string{plan.Inserts: ast.InsertStr, plan.Updates: ast.UpdateStr, plan.Deletes: ast.DeleteStr}[kind]) {
			continue
		}
		var fire run.Trigger
		if fire, err = h.firing(t, def); strings.EqualFold(t.spec().Time, ast.BeforeStr) {
			before = append(before, fire)
		} else {
			after = append(after, fire)
		}
	}
	return before, after, err
}

// firing checks a trigger's privileges on its own table, and returns how to fire it.
func (st *Statement) firing(t *parsedTrigger, def *schema.Table) (run.Trigger, error) {
	s := st.session
	compiled, err := st.compileTrigger(t, def)
	if err != nil {
		return nil, err
	}
	as, err := s.definers.OfTrigger(s.acting, t.Trigger)
	for i := 0; i < len(compiled.Needs) && err == nil; i++ {
		err = as.Require(compiled.Needs[i], t.Database, t.Table)
	}
	return func(old, coming sql.Row) error {
		id := &s.GetLastQueryInfo().LastInsertId
		defer id.Store(id.Load())
		defer s.setWarningsAside()()
		if err := s.within(t.Database, t.SQLMode, as, func() error { return compiled.Fire(st.ctx, triggerHost{caller{st.query}}, old, coming) }); err != nil {
			return fmt.Errorf("%w", err) // so that it is not taken for the row's own
		}
		return nil
	}, err
}

// checkNewTrigger refuses one that does not compile, or that FOLLOWS or PRECEDES none of its like.
func (st *Statement) checkNewTrigger(create *engineplan.CreateTrigger) error {
	named, ok := create.Table.(sql.Nameable)
	if !ok {
		return nil
	}
	table, _, err := st.access.Relation(st.ctx, create.Database().Name(), named.Name(), false)
	if table == nil {
		return err
	}
	record := &schema.Trigger{Program: schema.Program{Database: create.Database().Name(), Create: create.CreateTriggerString, SQLMode: st.session.sqlMode}}
	parsed, err := st.parseTrigger(record)
	if delete(st.session.triggers, record); err == nil {
		_, err = st.compileTrigger(parsed, table.Definition())
	}
	if err != nil || create.TriggerOrder == nil {
		return err
	}
	other := create.TriggerOrder.OtherTriggerName
	all, err := st.storedTriggers(table.Definition())
	if err != nil || slices.ContainsFunc(all, func(t *parsedTrigger) bool {
		return strings.EqualFold(t.Name, other) && t.spec().Time == create.TriggerTime && t.spec().Event == create.TriggerEvent
	}) {
		return err
	}
	return sqlerr.New(sqlerr.NoTriggerToFollow, "Referenced trigger '%s' for the given action time and event type does not exist.", other)
}

// checkTriggerDrop keeps a trigger by which another's place is given.
func (st *Statement) checkTriggerDrop(drop *engineplan.DropTrigger) error {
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
