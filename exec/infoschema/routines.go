package infoschema

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/exec/parse"
)

type procedure struct {
	*reading
	source
	*schema.Procedure
}

func procedures(r *reading) (all []procedure) {
	for _, database := range r.databases() {
		for record := range schema.In[*schema.Procedure](r.schema, database.Name()) {
			if r.mayRead(record) {
				all = append(all, procedure{r, r.parseSource(record.Create, record.SQLMode), record})
			}
		}
	}
	return all
}

func (r *reading) mayRead(p *schema.Procedure) bool {
	return r.privileges.Has(sql.PrivilegeType_Select) || slices.ContainsFunc(
		[]sql.PrivilegeType{sql.PrivilegeType_Execute, sql.PrivilegeType_CreateRoutine, sql.PrivilegeType_AlterRoutine},
		func(privilege sql.PrivilegeType) bool {
			return r.privileges.AllowsProcedure(privilege, p.Database, p.Name)
		})
}

// trait returns the last of some characteristics that the procedure was declared with, or else the first of them.
func (p procedure) trait(choices ...ast.CharacteristicValue) ast.Characteristic {
	for _, declared := range slices.Backward(p.ddl.ProcedureSpec.Characteristics) {
		if slices.Contains(choices, declared.Type) {
			return declared
		}
	}
	return ast.Characteristic{Type: choices[0]}
}

func (p procedure) dataAccess() string {
	return strings.ToUpper(string(p.trait(ast.CharacteristicValue_ContainsSql, ast.CharacteristicValue_NoSql,
		ast.CharacteristicValue_ReadsSqlData, ast.CharacteristicValue_ModifiesSqlData).Type))
}

func (p procedure) isDeterministic() string {
	const yes = ast.CharacteristicValue_Deterministic
	return yesOrNo(p.trait(ast.CharacteristicValue_NotDeterministic, yes).Type == yes)
}

func (p procedure) security() string {
	return map[bool]string{false: "DEFINER", true: "INVOKER"}[parse.RunsAsInvoker(p.ddl.ProcedureSpec)]
}

// ifReadable shows a procedure's text only to its definer, and to those who may read everything.
func (p procedure) ifReadable(text string) coltype.Value {
	client := p.ctx.Client()
	own := p.Definer == schema.Definer{DefinerUser: client.User, DefinerHost: client.Address}
	return when(own || !p.IsKnown() || p.privileges.Has(sql.PrivilegeType_Select), text)
}

func (p procedure) created() coltype.Value { return p.moment(p.Created, time.Second) }

var routineType = enumOf("FUNCTION", "PROCEDURE")

var routineFields = slices.Concat([]field[procedure]{
	required("SPECIFIC_NAME", nameType, func(p procedure) string { return p.Name }),
	catalogName[procedure]("ROUTINE_CATALOG"),
	required("ROUTINE_SCHEMA", nameType, func(p procedure) string { return p.Database }),
	required("ROUTINE_NAME", nameType, func(p procedure) string { return p.Name }),
	constant[procedure]("ROUTINE_TYPE", routineType, "PROCEDURE"),
}, typeFields(func(procedure) dataType { return dataType{} }), []field[procedure]{
	constant[procedure]("DTD_IDENTIFIER", types.LongText, nil),
	constant[procedure]("ROUTINE_BODY", wordsType, "SQL"),
	nullable("ROUTINE_DEFINITION", types.LongText, func(p procedure) coltype.Value { return p.ifReadable(p.body) }),
	constant[procedure]("EXTERNAL_NAME", nothingType, nil),
	constant[procedure]("EXTERNAL_LANGUAGE", nameType, "SQL"),
	constant[procedure]("PARAMETER_STYLE", wordsType, "SQL"),
	required("IS_DETERMINISTIC", wordsType, procedure.isDeterministic),
	required("SQL_DATA_ACCESS", enumOf("CONTAINS SQL", "NO SQL", "READS SQL DATA", "MODIFIES SQL DATA"), procedure.dataAccess),
	constant[procedure]("SQL_PATH", nothingType, nil),
	required("SECURITY_TYPE", enumOf("DEFAULT", "INVOKER", "DEFINER"), procedure.security),
	required("CREATED", types.Timestamp, procedure.created),
	required("LAST_ALTERED", types.Timestamp, procedure.created),
	required("SQL_MODE", commentType, func(p procedure) string { return p.SQLMode }),
	required("ROUTINE_COMMENT", types.Text, func(p procedure) string { return p.trait(ast.CharacteristicValue_Comment).Comment }),
	required("DEFINER", wordsType, func(p procedure) string { return definerName(p.Definer) }),
}, textFields[procedure](), []field[procedure]{
	required("DATABASE_COLLATION", nameType, func(p procedure) string { return p.collationOf(p.Database) }),
})

var routines = define("ROUTINES", procedures, routineFields)

var createProcedure = define("ROUTINES", procedures, routineFields, []field[procedure]{
	nullable("TEXT", commentType, func(p procedure) coltype.Value { return p.ifReadable(p.withDefiner(p.Definer)) }),
}).pick(
	"Procedure", "ROUTINE_NAME", "sql_mode", "SQL_MODE", "Create Procedure", "TEXT", "character_set_client", "CHARACTER_SET_CLIENT",
	"collation_connection", "COLLATION_CONNECTION", "Database Collation", "DATABASE_COLLATION",
)

type parameter struct {
	of       procedure
	position uint64
	declared ast.ProcedureParam
	dataType dataType
}

func allParameters(r *reading) (all []parameter) {
	for _, p := range procedures(r) {
		if !r.ok(nil) {
			break
		}
		for i, declared := range p.ddl.ProcedureSpec.Params {
			if t, err := types.ColumnTypeToType(&declared.Type); r.ok(err) {
				all = append(all, parameter{p, uint64(i + 1), declared, describeType(p.collated(t))})
			}
		}
	}
	return all
}

// collated gives the database's collation to a parameter's type that was declared with none.
func (p procedure) collated(t sql.Type) sql.Type {
	text, ok := t.(sql.TypeWithCollation)
	if !ok || text.Collation() != sql.Collation_Unspecified {
		return t
	}
	collation, err := sql.ParseCollation("", p.collationOf(p.Database), false)
	if !p.ok(err) {
		return t
	}
	if collated, err := text.WithNewCollation(collation); p.ok(err) {
		return collated
	}
	return t
}

var parameters = define("PARAMETERS", allParameters, []field[parameter]{
	catalogName[parameter]("SPECIFIC_CATALOG"),
	required("SPECIFIC_SCHEMA", nameType, func(p parameter) string { return p.of.Database }),
	required("SPECIFIC_NAME", nameType, func(p parameter) string { return p.of.Name }),
	required("ORDINAL_POSITION", types.Uint64, func(p parameter) uint64 { return p.position }),
	nullable("PARAMETER_MODE", wordsType, func(p parameter) string { return strings.ToUpper(string(p.declared.Direction)) }),
	nullable("PARAMETER_NAME", nameType, func(p parameter) string { return p.declared.Name }),
}, typeFields(func(p parameter) dataType { return p.dataType }), []field[parameter]{
	required("DTD_IDENTIFIER", types.MediumText, func(p parameter) string { return p.dataType.full }),
	constant[parameter]("ROUTINE_TYPE", routineType, "PROCEDURE"),
})
