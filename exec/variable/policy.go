package variable

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The engine accepts any value for any of MySQL's variables. Here one takes effect, or cannot matter, or can be set only to what it is.

// heededVariables take effect, as do the limits and those that a session decodes.
var heededVariables = []string{
	"character_set_connection", "character_set_server", "collation_connection", "collation_server", "cte_max_recursion_depth",
	"default_week_format", "foreign_key_checks", "group_concat_max_len", "init_connect", "interactive_timeout", "local_infile",
	"net_read_timeout", "net_write_timeout", "read_only", "require_secure_transport", "server_id", "slow_query_log", "strict_mysql_compatibility",
	"super_read_only", "tx_isolation", "tx_read_only",
}

// harmlessVariables are patterns of those that change no answer and guard nothing here.
var harmlessVariables = []string{
	// The sizes of MySQL's buffers and caches.
	"*_buffer_size", "*_cache", "*_cache_size", "innodb_buffer_pool_size", "key_cache_*", "max_heap_table_size", "net_buffer_length",
	"query_cache_type", "temptable_*", "tmp_table_size", "transaction_prealloc_size", "information_schema_stats_expiry",
	// How it is to plan and run, and checks that it may skip.
	"big_tables", "eq_range_index_dive_limit", "innodb_stats_auto_recalc", "max_length_for_sort_data", "max_seeks_for_key", "max_sort_length",
	"optimizer_prune_level", "optimizer_search_depth", "range_optimizer_max_mem_size", "sql_buffer_result", "unique_checks", "windowing_use_high_precision",
	// What is not here: other storage engines, replication, events, the general log, and the protocol's tracking of sessions.
	"*_storage_engine", "*_secondary_engine", "myisam_*", "concurrent_insert", "delay_key_write", "low_priority_updates",
	"binlog_*", "gtid_*", "pseudo_*", "sql_log_bin", "event_scheduler", "sql_log_off", "collation_database", "session_track_*",
}

// insteadOf says what to do in place of changing some of the others.
var insteadOf = map[string]string{
	"lc_time_names":           "names of days and months are English, so translate them with ELT",
	"div_precision_increment": "CAST the dividend to a DECIMAL with more places",
	"timestamp":               "write the time in place of NOW()",
	"completion_type":         "write COMMIT AND CHAIN",
	"insert_id":               "give the value in the INSERT",
	"last_insert_id":          "call LAST_INSERT_ID(n)",
	"offline_mode":            "set read_only, or stop the server",
	"general_log":             "set long_query_time to 0",
}

func isSettable(name string) bool {
	_, isLimit := new(LiveLimits).ByVariable()[name]
	return isLimit || account.IsPasswordRule(name) || slices.Contains(heededVariables, name) || slices.ContainsFunc(harmlessVariables, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are well formed
		return matches
	})
}

// Admit returns the value that a SET is to give a variable, and that in the variable's own type if it is to take effect.
// A session heeds some variables beside those that are known here.
func Admit(ctx *sql.Context, name string, heeded bool, value coltype.Value) (_, effective coltype.Value, err error) {
	value, err = Check(name, value)
	variable, current, known := sql.SystemVariables.GetGlobal(name)
	if err != nil || !known || variable.IsReadOnly() {
		return value, nil, err
	}
	if name == "sql_mode" {
		value, err = checkSQLMode(variable.GetType(), value)
		return value, nil, err
	}
	converted, _, err := variable.GetType().Convert(ctx, value)
	switch text := fmt.Sprint(value); {
	case (heeded || isSettable(name)) && err == nil:
		return value, converted, nil
	case heeded || isSettable(name): // the engine refuses it, in its own words
	case text == fmt.Sprint(current), err == nil && strings.EqualFold(fmt.Sprint(converted), fmt.Sprint(current)), name == "lc_time_names" && text == "0":
	default:
		return nil, nil, sqlerr.New(sqlerr.NotSupported, "Changing %s is not supported: %s", name, cmp.Or(insteadOf[name], "it would have no effect"))
	}
	return value, nil, nil
}
