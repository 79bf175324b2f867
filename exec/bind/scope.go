package bind

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// field is a column under a name.
type field struct {
	*plan.Column
	name      string
	origin    plan.Origin
	hidden    bool // from *
	isAliased bool
	keepsName bool // however a query spells that
}

// relation is rows with named columns.
type relation struct {
	node   plan.Node
	fields []field
	// sources are the tables that it is made of, if a change of its rows is one of theirs.
	sources []*source
	where   []sql.Expression // that its rows have passed
	visible tables           // of its FROM, if its rows still have their columns
}

func (r relation) columns() []*plan.Column {
	columns := make([]*plan.Column, len(r.fields))
	for i, f := range r.fields {
		columns[i] = f.Column
	}
	return columns
}

// source is a table, a view or a derived table in a FROM.
type source struct {
	name, database string
	fields         []field
	byName         map[string]int // made when first asked for
	scan           *plan.Scan     // if it is a table
	view           *view
	stored         *storedName // if it needs privileges
}

func (s *source) field(name string) (field, bool) {
	const few = 16
	if len(s.fields) <= few {
		if at := slices.IndexFunc(s.fields, func(f field) bool { return strings.EqualFold(f.name, name) }); at >= 0 {
			return s.fields[at], true
		}
		return field{}, false
	}
	if s.byName == nil {
		s.byName = make(map[string]int, len(s.fields))
		for i, f := range s.fields {
			s.byName[strings.ToLower(f.name)] = i
		}
	}
	at, ok := s.byName[strings.ToLower(name)]
	return s.fields[at], ok
}

func (s *source) isCalled(name ast.TableName) bool {
	return strings.EqualFold(s.name, name.Name.String()) && (name.DbQualifier.IsEmpty() || strings.EqualFold(s.database, name.DbQualifier.String()))
}

// tables is what a FROM, or a part of one, lets names mean.
type tables struct {
	sources []*source
	// all is what * and a name without a table mean: a column that joins by its name is there once.
	all []field
}

func (t tables) with(more tables) tables {
	return tables{slices.Concat(t.sources, more.sources), slices.Concat(t.all, more.all)}
}

// orNull returns the tables as they are where their rows may be missing.
func (t tables) orNull() (copied tables) {
	nullable := func(fields []field) []field {
		fields = slices.Clone(fields)
		for i := range fields {
			fields[i].Column = fields[i].OrNull()
		}
		return fields
	}
	for _, s := range t.sources {
		own := *s
		own.fields = nullable(s.fields)
		copied.sources = append(copied.sources, &own)
	}
	copied.all = nullable(t.all)
	return copied
}

// find returns the columns that a name can mean.
func (t tables) find(name *ast.ColName) (found []field) {
	text := name.Name.String()
	if name.Qualifier.IsEmpty() && len(t.sources) > 1 {
		for _, f := range t.all {
			if strings.EqualFold(f.name, text) {
				found = append(found, f)
			}
		}
		return found
	}
	for _, s := range t.sources {
		if f, ok := s.field(text); ok && (name.Qualifier.IsEmpty() || s.isCalled(name.Qualifier)) {
			found = append(found, f)
		}
	}
	return found
}

// clause is a part of a query, by its name in errors.
type clause string

const (
	inFrom   clause = "from clause"
	inOn     clause = "on clause"
	inWhere  clause = "where clause"
	inGroup  clause = "group statement"
	inFields clause = "field list"
	inHaving clause = "having clause"
	inOrder  clause = "order clause"
	inWindow clause = "window order by"
)

// scope is what names mean at one place.
type scope struct {
	outer *scope
	tables
	commons []*common
	clause  clause
	// selection is the SELECT that it is of, if that is where it is.
	selection   *selection
	isStatement bool // it is around the statement's own query
	locking     *locking
	changes     bool // it is that of an INSERT, an UPDATE or a DELETE
	// inserted is what VALUES() reads in ON DUPLICATE KEY UPDATE, by the id of the table's column.
	inserted map[int]*plan.Column
	target   *scope // of just that table
	// aggregates and windows count the calls whose arguments are being bound.
	aggregates, windows int
}

func (b *binder) column(s *scope, name *ast.ColName) sql.Expression {
	if strings.HasPrefix(name.Name.String(), "@") || strings.HasPrefix(name.Qualifier.Name.String(), "@") {
		if len(s.find(name)) == 0 {
			return b.variable(name)
		}
	}
	if f, e := b.lookUp(s, name); e != nil {
		return e
	} else if f.Column != nil {
		return f.Column
	}
	return null
}

// lookUp returns a table's column, or else what an alias stands for.
func (b *binder) lookUp(s *scope, name *ast.ColName) (field, sql.Expression) {
	for at := s; at != nil && b.err == nil; at = at.outer {
		found := at.find(name)
		if at.selection != nil {
			if e := b.selected(at, name, found, at != s); e != nil {
				return field{}, e
			}
			if at.clause == inHaving && at == s && at.aggregates == 0 && !at.selection.offers(found) {
				continue
			}
		}
		if len(found) > 1 {
			b.fail(sqlerr.AmbiguousColumn, "Column '%s' in %s is ambiguous", name.Name, s.clause)
		}
		if len(found) > 0 {
			b.mentioned.Add(found[0].ID)
			return found[0], nil
		}
	}
	b.fail(sqlerr.UnknownColumn, "Unknown column '%s' in '%s'", spelled(name), s.clause)
	return field{}, nil
}

func spelled(name *ast.ColName) string {
	parts := []string{name.Qualifier.DbQualifier.String(), name.Qualifier.Name.String(), name.Name.String()}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ".")
}

// selected returns the item of the select list that a name means, where it may mean one and no column of the tables comes first.
func (b *binder) selected(at *scope, name *ast.ColName, columns []field, fromSubquery bool) sql.Expression {
	q := at.selection
	if at.clause == inHaving && at.aggregates == 0 {
		if keys := slices.DeleteFunc(slices.Clone(columns), func(f field) bool { return !q.isKey(f.Column) }); len(keys) == 1 {
			if named := q.named(b, name, ""); named != nil && !plan.Equal(named.value, keys[0].Column) {
				b.ctx.Warn(int(sqlerr.AmbiguousColumn), "Column '%s' in having clause is ambiguous", name.Name)
			}
			return keys[0].Column
		}
	} else if len(columns) == 1 || len(columns) > 1 && at.clause == inFields {
		return nil
	}
	switch at.clause {
	case inHaving, inOrder, inGroup:
	case inFields:
		if !fromSubquery && at.windows == 0 {
			return nil
		}
	default:
		return nil
	}
	return b.item(at, name, fromSubquery)
}

func (b *binder) item(at *scope, name *ast.ColName, fromSubquery bool) sql.Expression {
	q := at.selection
	it := q.named(b, name, at.clause)
	switch {
	case it == nil:
		return nil
	case it.value == nil:
		return b.fail(illegalReference, "Reference '%s' not supported (forward reference in item list)", name.Name)
	case it.windowed && (at.clause != inOrder || at.windows > 0 || at.aggregates > 0):
		return b.fail(misplacedWindowAlias, "You cannot use the alias '%s' of an expression containing a window function in this context.'", name.Name)
	case it.aggregated && at.clause == inGroup:
		return b.fail(cannotGroupOn, "Can't group on '%s'", name.Name)
	case it.aggregated && (at.aggregates > 0 || fromSubquery && at.clause == inFields):
		return b.fail(illegalReference, "Reference '%s' not supported (reference to group function)", name.Name)
	case at.clause == inGroup || at.aggregates > 0 || at.clause == inFields && fromSubquery:
		return it.value
	}
	return q.columnOf(b, it, at.clause != inOrder || at.windows > 0)
}
