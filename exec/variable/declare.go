// Package variable says which system variables there are, and what each may be set to. It serves the server and is not a supported API.
package variable

import (
	"math"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/go-mysql-server/sql/variables"

	"github.com/cqsql/cqsql/catalog/coltype"
)

// SecureTransport is the variable that keeps out clients without TLS.
const SecureTransport = "require_secure_transport"

// DisabledRules is the variable that names the rules which the planner is not to apply.
const DisabledRules = "disabled_planner_rules"

// UseRollups is the variable that lets queries be answered from the summaries of continuous queries.
const UseRollups = "use_rollups"

// Declare adds ours to the engine's system variables, and corrects
// some of those. The engine keeps them for the whole process.
var Declare = sync.OnceFunc(func() {
	variables.InitStatusVariables()
	declared := []sql.SystemVariable{
		variable("transaction_priority", sql.SystemVariableScope_Both,
			types.NewSystemEnumType("transaction_priority", "LOW", "NORMAL", "HIGH"), "NORMAL"),
		integerVariable("innodb_lock_wait_timeout", sql.SystemVariableScope_Both, 1, 1<<30, 50),
		variable("sql_select_limit", sql.SystemVariableScope_Both, types.NewSystemUintType("sql_select_limit", 0, math.MaxUint64), uint64(math.MaxUint64)),
		variable(DisabledRules, sql.SystemVariableScope_Both, types.NewSystemStringType(DisabledRules), ""),
		variable(UseRollups, sql.SystemVariableScope_Both, types.NewSystemBoolType(UseRollups), int8(1)),
		variable("sql_mode", sql.SystemVariableScope_Both, types.NewSystemSetType("sql_mode", UsualCollation, strings.Fields(sqlModes)...), DefaultSQLMode),
		variable("lc_time_names", sql.SystemVariableScope_Both, types.NewSystemStringType("lc_time_names"), "en_US"),
		variable("timestamp", sql.SystemVariableScope_Session, types.NewSystemDoubleType("timestamp", 0, math.MaxInt32), 0.0),
		constant("node_id"), constant("secure_file_priv"), constant("system_time_zone"), constant("version"), constant("version_comment"),
		globalSwitch(SecureTransport),
	}
	for name := range new(LiveLimits).ByVariable() {
		least := int64(1)
		if name == "max_transaction_size" { // which can be off
			least = 0
		}
		declared = append(declared, integerVariable(name, sql.SystemVariableScope_Global, least, math.MaxInt64, 1))
	}
	sql.SystemVariables.AddSystemVariables(declared)
})

func variable(name string, scope sql.MysqlSVScopeType, t sql.Type, value coltype.Value) *sql.MysqlSystemVariable {
	return &sql.MysqlSystemVariable{Name: name, Scope: sql.GetMysqlScope(scope), Dynamic: true, Type: t, Default: value}
}

func integerVariable(name string, scope sql.MysqlSVScopeType, low, high, value int64) *sql.MysqlSystemVariable {
	return variable(name, scope, types.NewSystemIntType(name, low, high, false), value)
}

func constant(name string) *sql.MysqlSystemVariable {
	v := variable(name, sql.SystemVariableScope_Global, types.NewSystemStringType(name), "")
	v.Dynamic = false
	return v
}

func globalSwitch(name string) *sql.MysqlSystemVariable {
	return variable(name, sql.SystemVariableScope_Global, types.NewSystemBoolType(name), int8(0))
}
