package exec

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/variable"
)

// setVariables makes the global variables show this engine's settings.
func (e *Engine) setVariables() error {
	variable.Declare()
	e.limits.Set(e.Limits)
	collation, err := variable.ServerCollation(e.Collation)
	if err != nil {
		return err
	}
	values := map[string]coltype.Value{
		"version": e.Version, "version_comment": "cqsql", "node_id": e.Registry.Node().String(),
		"system_time_zone": e.TimeZone.String(), "secure_file_priv": e.FileDir, "local_infile": int8(1),
		"lower_case_table_names": int64(2), "sql_mode": variable.DefaultSQLMode,
		"collation_server": collation.Name(), "character_set_server": collation.CharacterSet().Name(), "collation_connection": variable.UsualCollation.Name(),
		"slow_query_log": int8(1), "long_query_time": e.LongQueryTime.Seconds(), variable.SecureTransport: int8(0),
		"read_only": int8(0), "super_read_only": int8(0), "init_connect": "", "activate_all_roles_on_login": int8(1), "protocol_version": int64(10),
	}
	if e.FileDir == "" {
		values["secure_file_priv"] = "NULL" // as MySQL shows it; empty would mean anywhere
	}
	for name, limit := range e.limits.ByVariable() {
		values[name] = limit.Load()
	}
	return sql.SystemVariables.AssignValues(values)
}

// MaxPacket returns max_allowed_packet.
func (e *Engine) MaxPacket() int { return int(e.limits.Packet.Load()) }

// MaxWindowBuckets returns max_window_buckets.
func (e *Engine) MaxWindowBuckets() int64 { return e.limits.WindowBuckets.Load() }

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
	case variable.SecureTransport:
		e.network.requiresTLS.Store(new(asInt(value) != 0))
	default:
		if limit := e.limits.ByVariable()[name]; limit != nil {
			limit.Store(asInt(value))
		}
		e.passwords.Set(name, asInt(value))
	}
	return nil
}
