package exec

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// The engine accepts any value for any of MySQL's variables. Here one takes effect, or cannot matter, or can be set only to what it is.

// heededVariables take effect, as do those of decoders and the limits.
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
	_, isLimit := new(liveLimits).byVariable()[name]
	return isLimit || passwordRules[name] != nil || decoders[name] != nil || slices.Contains(heededVariables, name) || slices.ContainsFunc(harmlessVariables, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // the patterns are well formed
		return matches
	})
}

// admitSet returns the value that a SET statement is to give a variable, having done what else that needs.
func admitSet(ctx *sql.Context, name string, global bool, value coltype.Value) (coltype.Value, error) {
	value, err := checkVariable(name, value)
	variable, current, known := sql.SystemVariables.GetGlobal(name)
	s, ours := ctx.Session.(*Session)
	if err != nil || !known || !ours || variable.IsReadOnly() {
		return value, err
	}
	if name == "sql_mode" {
		return checkSQLMode(variable.GetType(), value)
	}
	converted, _, err := variable.GetType().Convert(ctx, value)
	switch {
	case err != nil && isSettable(name):
		return value, nil //nolint:nilerr // the engine refuses it, in its own words
	case !isSettable(name):
		if text := fmt.Sprint(value); text == fmt.Sprint(current) || err == nil && strings.EqualFold(fmt.Sprint(converted), fmt.Sprint(current)) || name == "lc_time_names" && text == "0" {
			return value, nil
		}
		return nil, sqlerr.New(sqlerr.NotSupported, "Changing %s is not supported: %s", name, cmp.Or(insteadOf[name], "it would have no effect"))
	case !global:
		return value, nil
	}
	return value, s.applyGlobal(ctx, name, converted)
}

// applyGlobal sets those variables that belong to the engine, and not to its sessions.
func (s *Session) applyGlobal(ctx *sql.Context, name string, value coltype.Value) error {
	switch e := s.engine; name {
	case "init_connect":
		e.initConnect.Store(new(asText(value)))
	case "local_infile":
		e.noLocalInfile.Store(asInt(value) == 0)
	case "read_only", "super_read_only":
		if err := s.setReadOnly(ctx, name == "super_read_only", asInt(value) != 0); err != nil {
			return err
		}
		return sql.SystemVariables.AssignValues(e.readOnly.variables())
	default:
		e.passwords.set(name, asInt(value))
	}
	return nil
}
