package infoschema

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

var (
	showColumns = columns.pick(
		"Field", "COLUMN_NAME", "Type", "COLUMN_TYPE", "Null", "IS_NULLABLE", "Key", "COLUMN_KEY", "Default", "COLUMN_DEFAULT", "Extra", "EXTRA")
	showFullColumns = columns.pick(
		"Field", "COLUMN_NAME", "Type", "COLUMN_TYPE", "Collation", "COLLATION_NAME", "Null", "IS_NULLABLE", "Key", "COLUMN_KEY",
		"Default", "COLUMN_DEFAULT", "Extra", "EXTRA", "Privileges", "PRIVILEGES", "Comment", "COLUMN_COMMENT")
	showIndex = statistics.pick(
		"Table", "TABLE_NAME", "Non_unique", "NON_UNIQUE", "Key_name", "INDEX_NAME", "Seq_in_index", "SEQ_IN_INDEX", "Column_name", "COLUMN_NAME",
		"Collation", "COLLATION", "Cardinality", "CARDINALITY", "Sub_part", "SUB_PART", "Packed", "PACKED", "Null", "NULLABLE",
		"Index_type", "INDEX_TYPE", "Comment", "COMMENT", "Index_comment", "INDEX_COMMENT", "Visible", "IS_VISIBLE", "Expression", "EXPRESSION")
	showTableStatus = tables.pick(
		"Name", "TABLE_NAME", "Engine", "ENGINE", "Version", "VERSION", "Row_format", "ROW_FORMAT", "Rows", "TABLE_ROWS",
		"Avg_row_length", "AVG_ROW_LENGTH", "Data_length", "DATA_LENGTH", "Max_data_length", "MAX_DATA_LENGTH", "Index_length", "INDEX_LENGTH",
		"Data_free", "DATA_FREE", "Auto_increment", "AUTO_INCREMENT", "Create_time", "CREATE_TIME", "Update_time", "UPDATE_TIME",
		"Check_time", "CHECK_TIME", "Collation", "TABLE_COLLATION", "Checksum", "CHECKSUM", "Create_options", "CREATE_OPTIONS", "Comment", "TABLE_COMMENT")
	showTriggers = triggers.pick(
		"Trigger", "TRIGGER_NAME", "Event", "EVENT_MANIPULATION", "Table", "EVENT_OBJECT_TABLE", "Statement", "ACTION_STATEMENT",
		"Timing", "ACTION_TIMING", "Created", "CREATED", "sql_mode", "SQL_MODE", "Definer", "DEFINER", "character_set_client", "CHARACTER_SET_CLIENT",
		"collation_connection", "COLLATION_CONNECTION", "Database Collation", "DATABASE_COLLATION")
)

// events has no rows, as none can be made. mysqldump asks for them.
var events = func() *definition {
	def := &definition{list: func(*reading) []lazyRow { return nil }}
	for name := range strings.SplitSeq("Db,Name,Definer,Time zone,Type,Execute at,Interval value,Interval field,Starts,Ends,Status,"+
		"Originator,character_set_client,collation_connection,Database Collation", ",") {
		def.columns = append(def.columns, heading{name: name, kind: wordsType, nullable: true})
	}
	return def
}()

// listing is a SHOW statement as a filtered table.
type listing struct {
	*definition
	focus  focus
	filter *ast.ShowFilter
	limit  *ast.Limit
	likes  int // the column that LIKE applies to
}

// Translate returns the query that answers a SHOW, and the table that it reads. Both are nil for one that is left to the engine.
func (d *Database) Translate(ctx *sql.Context, show *ast.Show) (*ast.Select, sql.Table, error) {
	r, err := newReading(ctx, &d.sources, focus{})
	if err != nil {
		return nil, nil, err
	}
	l := r.listingOf(show)
	if !r.ok(nil) || l.definition == nil {
		return nil, nil, r.err
	}
	query := &ast.Select{SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: ast.TableExprs{&ast.AliasedTableExpr{
		Expr: ast.TableName{DbQualifier: ast.NewTableIdent(d.Name()), Name: ast.NewTableIdent(listingName)},
	}}}
	if query.Limit = l.limit; l.filter != nil {
		query.Where = ast.NewWhere(ast.WhereStr, l.condition())
	}
	def := &definition{name: listingName, columns: l.columns, list: l.list}
	return query, &table{definition: def, sources: &d.sources, focus: l.focus}, nil
}

func (l listing) condition() ast.Expr {
	if l.filter.Filter != nil {
		return l.filter.Filter
	}
	return comparison(l.columns[l.likes].name, ast.LikeStr, l.filter.Like)
}

func comparison(column, operator, text string) ast.Expr {
	return &ast.ComparisonExpr{Left: &ast.ColName{Name: ast.NewColIdent(column)}, Operator: operator, Right: ast.NewStrVal([]byte(text))}
}

const listingName = "SHOW"

// listingOf returns a listing with no definition for the statements that are left to the engine.
func (r *reading) listingOf(show *ast.Show) listing {
	options := cmp.Or(show.ShowTablesOpt, &ast.ShowTablesOpt{})
	filter := cmp.Or(show.Filter, options.Filter)
	if condition := cmp.Or(show.ShowIndexFilterOpt, show.ShowCollationFilterOpt); condition != nil {
		filter = &ast.ShowFilter{Filter: condition}
	}
	if options.AsOf != nil {
		return listing{}
	}
	inDatabase := func() focus {
		return focus{database: r.databaseNamed(cmp.Or(show.Database, options.DbName, show.Table.DbQualifier.String()))}
	}
	name := show.Table.Name.String()
	switch kind := strings.ToLower(show.Type); kind {
	case "databases", "schemas":
		return listing{definition: schemata.pick(titled("Database", filter), "SCHEMA_NAME"), filter: filter}
	case "tables":
		return tableList(inDatabase(), show.Full, filter)
	case ast.TableStatusStr:
		return listing{definition: showTableStatus, focus: inDatabase(), filter: filter}
	case "triggers":
		return listing{definition: showTriggers, focus: inDatabase(), filter: filter, likes: 2}
	case "columns", "fields":
		f := r.on(inDatabase(), name)
		f.extended = show.Extended
		return listing{definition: map[bool]*definition{false: showColumns, true: showFullColumns}[show.Full], focus: f, filter: filter}
	case ast.IndexStr:
		return listing{definition: showIndex, focus: r.on(inDatabase(), name), filter: filter}
	case ast.CreateTableStr, ast.CreateViewStr:
		return r.viewSource(r.on(inDatabase(), name), kind == ast.CreateViewStr)
	case ast.CreateTriggerStr:
		return r.triggerSource(inDatabase(), name)
	case ast.CreateProcedureStr:
		return r.procedureSource(inDatabase(), name)
	case "variables":
		return listing{definition: map[bool]*definition{false: sessionVariables, true: globalVariables}[strings.EqualFold(show.Scope, ast.GlobalStr)], filter: filter}
	case "collation":
		return listing{definition: collations, filter: filter}
	case "events":
		return listing{definition: events, focus: inDatabase(), filter: filter, likes: 1}
	case "errors", "warnings":
		return diagnostics(show, kind)
	case "status":
		return listing{definition: status, filter: filter}
	}
	return listing{}
}

// titled adds to a column's name the pattern that it is matched with.
func titled(name string, filter *ast.ShowFilter) string {
	if filter != nil && filter.Filter == nil {
		return name + " (" + filter.Like + ")"
	}
	return name
}

func tableList(f focus, full bool, filter *ast.ShowFilter) listing {
	if f.database == nil {
		return listing{}
	}
	names := []string{titled("Tables_in_"+f.database.Name(), filter), "TABLE_NAME"}
	if full {
		names = append(names, "Table_type", "TABLE_TYPE")
	}
	return listing{definition: tables.pick(names...), focus: f, filter: filter}
}

// databaseNamed returns the current database if name is empty, and nil if the reading fails.
func (r *reading) databaseNamed(name string) sql.Database {
	if name = cmp.Or(name, r.ctx.GetCurrentDatabase()); name == "" {
		r.ok(sql.ErrNoDatabaseSelected.New())
		return nil
	}
	database, err := r.Catalog.Database(r.ctx, name)
	if !r.ok(err) {
		return nil
	}
	return unguarded(database)
}

// on narrows the focus on a database to one relation, which may be a temporary table.
func (r *reading) on(f focus, name string) focus {
	if f.database == nil {
		return f
	}
	database := f.database.Name()
	found, _, err := f.database.GetTableInsensitive(r.ctx, name)
	if stored, ok := found.(*catalog.Table); r.ok(err) && ok && stored.IsTemporary() {
		f.relation = &relation{database: database, name: stored.Name(), table: stored, stored: stored}
	} else if !r.mayKnow(database, name) {
		r.deny(sql.PrivilegeType_Select, name)
	} else if f.relation = r.relationIn(f.database, name); f.relation == nil {
		r.ok(sqlerr.New(sqlerr.NoSuchTable, "Table '%s.%s' doesn't exist", database, name))
	}
	return f
}

func (r *reading) deny(privilege sql.PrivilegeType, table string) {
	client := r.ctx.Client()
	r.ok(sqlerr.New(sqlerr.TableAccessDenied, "%s command denied to user '%s'@'%s' for table '%s'", privilege, client.User, client.Address, table))
}

func (r *reading) viewSource(f focus, mustBeView bool) listing {
	switch rel := f.relation; {
	case rel == nil:
	case rel.view != nil && !rel.allows(sql.PrivilegeType_ShowView):
		r.deny(sql.PrivilegeType_ShowView, rel.name)
	case rel.view != nil && !rel.allows(sql.PrivilegeType_Select):
		r.deny(sql.PrivilegeType_Select, rel.name)
	case rel.view != nil:
		return listing{definition: createView, focus: f}
	case mustBeView:
		r.ok(sqlerr.New(sqlerr.WrongObject, "'%s.%s' is not VIEW", rel.database, rel.name))
	}
	return listing{}
}

func (r *reading) triggerSource(f focus, name string) listing {
	if f.database == nil {
		return listing{}
	}
	record, exists := schema.Find[*schema.Trigger](r.schema, f.database.Name(), name)
	if !exists {
		r.ok(sql.ErrTriggerDoesNotExist.New(name))
		return listing{}
	}
	if !r.has(sql.PrivilegeType_Trigger, record.Database, record.Table) {
		r.deny(sql.PrivilegeType_Trigger, record.Table)
	}
	return listing{definition: createTrigger, focus: r.on(f, record.Table), filter: &ast.ShowFilter{Filter: comparison("Trigger", ast.EqualStr, record.Name)}}
}

func (r *reading) procedureSource(f focus, name string) listing {
	if f.database == nil {
		return listing{}
	}
	if record, exists := schema.Find[*schema.Procedure](r.schema, f.database.Name(), name); !exists || !r.mayRead(record) {
		r.ok(sql.ErrStoredProcedureDoesNotExist.New(name))
	}
	return listing{definition: createProcedure, focus: f, filter: &ast.ShowFilter{Filter: comparison("Procedure", ast.EqualStr, name)}}
}
