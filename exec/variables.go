package exec

import (
	"fmt"
	"math"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/go-mysql-server/sql/variables"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// declareVariables adds ours to the engine's system variables, and corrects
// some of those. The engine keeps them for the whole process.
var declareVariables = sync.OnceFunc(func() {
	variables.InitStatusVariables()
	declared := []sql.SystemVariable{
		variable("transaction_priority", sql.SystemVariableScope_Both,
			types.NewSystemEnumType("transaction_priority", "LOW", "NORMAL", "HIGH"), "NORMAL"),
		integerVariable("innodb_lock_wait_timeout", sql.SystemVariableScope_Both, 1, 1<<30, 50),
		variable("sql_select_limit", sql.SystemVariableScope_Both, types.NewSystemUintType("sql_select_limit", 0, math.MaxUint64), uint64(math.MaxUint64)),
		variable("lc_time_names", sql.SystemVariableScope_Both, types.NewSystemStringType("lc_time_names"), "en_US"),
		variable("timestamp", sql.SystemVariableScope_Session, types.NewSystemDoubleType("timestamp", 0, math.MaxInt32), 0.0),
		constant("node_id"), constant("secure_file_priv"), constant("system_time_zone"), constant("version"), constant("version_comment"),
		secureTransportVariable(),
	}
	for name := range new(liveLimits).byVariable() {
		limit := integerVariable(name, sql.SystemVariableScope_Global, 1, math.MaxInt64, 1)
		limit.NotifyChanged = func(ctx *sql.Context, _ sql.SystemVariableScope, value sql.SystemVarValue) error {
			if n, ok := value.Val.(int64); ok && ctx != nil {
				if s, ok := ctx.Session.(*Session); ok {
					s.engine.limits.byVariable()[name].Store(n)
				}
			}
			return nil
		}
		declared = append(declared, limit)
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

// setVariables makes the global variables show this engine's settings.
func (e *Engine) setVariables() error {
	declareVariables()
	e.limits.set(e.Limits)
	collation, err := ServerCollation(e.Collation)
	if err != nil {
		return err
	}
	values := map[string]coltype.Value{
		"version": e.Version, "version_comment": "cqsql", "node_id": e.Registry.Node().String(),
		"system_time_zone": e.TimeZone.String(), "secure_file_priv": e.FileDir, "local_infile": int8(1),
		"lower_case_table_names": int64(2), "sql_mode": defaultSQLMode,
		"collation_server": collation.Name(), "character_set_server": collation.CharacterSet().Name(), "collation_connection": usualCollation.Name(),
		"slow_query_log": int8(1), "long_query_time": e.LongQueryTime.Seconds(), secureTransport: int8(0),
		// A merge join trusts two indexes to have one order, which wall clocks do not keep.
		"disable_merge_join": int8(1),
		"read_only":          int8(0), "super_read_only": int8(0), "init_connect": "", "activate_all_roles_on_login": int8(1), "protocol_version": int64(10),
	}
	if e.FileDir == "" {
		values["secure_file_priv"] = "NULL" // as MySQL shows it; empty would mean anywhere
	}
	for name, limit := range e.limits.byVariable() {
		values[name] = limit.Load()
	}
	return sql.SystemVariables.AssignValues(values)
}

// checkVariable returns the value to set a variable to, or refuses what the
// engine would accept and then not honour.
func checkVariable(name string, value coltype.Value) (coltype.Value, error) {
	text, isText := value.(string)
	switch name {
	case "time_zone":
		if strings.EqualFold(text, systemZone) {
			return systemZone, nil
		}
		zone, err := calendar.LoadZone(text)
		if err != nil {
			return nil, sqlerr.New(sqlerr.UnknownTimeZone, "Unknown or incorrect time zone: '%v'", value)
		}
		return zone.String(), nil
	case "character_set_client", "character_set_results":
		if value != nil && value != "" || name == "character_set_client" {
			return checkCharset(value)
		}
	case "collation_server", "collation_connection":
		if isText {
			collation, err := ServerCollation(text)
			return collation.Name(), err
		}
	case "transaction_isolation", "tx_isolation":
		if _, known := isolationLevels[strings.ToUpper(text)]; !isText || !known {
			return nil, errIsolation(fmt.Sprint(value))
		}
	}
	return value, nil
}

const systemZone = "SYSTEM"

var isolationLevels = map[string]txn.Isolation{"READ-COMMITTED": txn.ReadCommitted, "REPEATABLE-READ": txn.RepeatableRead, "SERIALIZABLE": txn.Serializable}

func errIsolation(level string) error {
	return sqlerr.New(sqlerr.NotSupported, "Isolation level %s is not supported: use READ COMMITTED, REPEATABLE READ or SERIALIZABLE", level)
}
