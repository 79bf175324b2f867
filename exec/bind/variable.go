package bind

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func (b *binder) variable(name *ast.ColName) sql.Expression {
	if b.Fleeting = true; b.View != nil {
		return b.fail(variableInView, "View's SELECT contains a variable or parameter")
	}
	bare, scope, written, err := ast.VarScopeForColName(name)
	if !b.ok(err) {
		return null
	}
	text := bare.Name.String()
	if scope == ast.SetScope_User {
		t, value, err := b.ctx.GetUserVariable(b.ctx, text)
		if b.ok(err); t == nil || value == nil && t == types.Null {
			t = types.CreateLongText(b.ctx.GetCollation())
		}
		return &plan.Variable{UserVar: expression.NewUserVarWithType(text, t), Assigned: b.assigns}
	}
	return b.systemVariable(text, scope, written)
}

func (b *binder) systemVariable(name string, scope ast.SetScope, written string) sql.Expression {
	known, _, ok := sql.SystemVariables.GetGlobal(name)
	if !ok {
		return b.fail(sqlerr.UnknownVariable, "Unknown system variable '%s'", name)
	}
	v := &systemVariable{SystemVar: expression.NewSystemVar(name, known.GetSessionScope(), written), shown: known.GetType()}
	switch lower := strings.ToLower(name); {
	case scope == ast.SetScope_Global:
		v.Scope = sql.GetMysqlScope(sql.SystemVariableScope_Global)
	case written != "" && known.IsGlobalOnly():
		return b.fail(sqlerr.ReadOnlyVariable, "Variable '%s' is a GLOBAL variable", name)
	case lower == "character_set_database" || lower == "collation_database":
		var err error
		if v.Collation, err = b.access.DatabaseCollation(b.ctx, b.ctx.GetCurrentDatabase()); err != nil {
			v.Collation = sql.Collation_Default
		}
	}
	if t, ok := v.shown.(sql.SystemVariableType); ok {
		v.shown = t.UnderlyingType()
	}
	if !types.IsNumber(v.shown) {
		v.shown = types.LongText
	}
	return v
}

// systemVariable is a number or a text, whatever values it may be given.
type systemVariable struct {
	*expression.SystemVar
	shown sql.Type
}

func (v *systemVariable) Type(*sql.Context) sql.Type { return v.shown }

func (v *systemVariable) WithChildren(*sql.Context, ...sql.Expression) (sql.Expression, error) {
	return v, nil
}

func (v *systemVariable) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	const ofSystemConstant = 3
	collation, coercibility := v.shown.CollationCoercibility(ctx)
	if types.IsText(v.shown) {
		coercibility = ofSystemConstant
	}
	return collation, coercibility
}
