package exec

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog"
	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/variable"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// settings are the session variables that every statement needs, decoded.
type settings struct {
	characteristics
	netTimeouts
	zone             *wallclock.Zone
	sqlMode          string
	parsing          parse.Options
	charsets         Charsets
	selectLimit      int64
	stride           catalog.Stride
	autocommit       bool
	safeUpdates      bool
	disabledRules    plan.Rule
	usesRollups      bool
	bigSelects       bool
	maxJoinSize      uint64
	keepsNotes       bool
	maxWarnings      int
	priority         lock.Priority
	lockTimeout      time.Duration
	tableTimeout     time.Duration
	maxExecutionTime time.Duration
	idleTimeout      time.Duration
	longQueryTime    time.Duration
}

// characteristics are what SET TRANSACTION sets.
type characteristics struct {
	isolation txn.Isolation
	readOnly  bool
}

// decoders keep settings equal to their variables.
var decoders = map[string]func(s *Session, value coltype.Value){
	"time_zone":             func(s *Session, v coltype.Value) { s.zone = s.engine.zoneNamed(asText(v)) },
	"sql_mode":              func(s *Session, v coltype.Value) { s.sqlMode, s.parsing = asText(v), parse.ModeOf(asText(v)) },
	"character_set_client":  func(s *Session, v coltype.Value) { s.charsets.Client = variable.CharsetNamed(v) },
	"character_set_results": func(s *Session, v coltype.Value) { s.charsets.Results = variable.CharsetNamed(v) },
	"sql_select_limit":      func(s *Session, v coltype.Value) { s.selectLimit = asInt(v) },
	"autocommit":            func(s *Session, v coltype.Value) { s.autocommit = asInt(v) != 0 },
	"sql_safe_updates":      func(s *Session, v coltype.Value) { s.safeUpdates = asInt(v) != 0 },
	"transaction_read_only": func(s *Session, v coltype.Value) { s.readOnly = asInt(v) != 0 },
	"transaction_isolation": func(s *Session, v coltype.Value) {
		s.isolation = variable.IsolationLevels[asText(v)]
	},
	"transaction_priority": func(s *Session, v coltype.Value) {
		s.priority = map[string]lock.Priority{"LOW": lock.Low, "HIGH": lock.High}[asText(v)]
	},
	"innodb_lock_wait_timeout": func(s *Session, v coltype.Value) { s.lockTimeout = asDuration(v, time.Second) },
	"lock_wait_timeout":        func(s *Session, v coltype.Value) { s.tableTimeout = asDuration(v, time.Second) },
	"auto_increment_increment": func(s *Session, v coltype.Value) { s.stride.Step = uint64(asInt(v)) },
	"auto_increment_offset":    func(s *Session, v coltype.Value) { s.stride.Offset = uint64(asInt(v)) },
	"sql_big_selects":          func(s *Session, v coltype.Value) { s.bigSelects = asInt(v) != 0 },
	"max_join_size":            func(s *Session, v coltype.Value) { s.maxJoinSize, _ = v.(uint64) },
	variable.DisabledRules:     func(s *Session, v coltype.Value) { s.disabledRules, _ = plan.RulesNamed(asText(v)) },
	variable.UseRollups:        func(s *Session, v coltype.Value) { s.usesRollups = asInt(v) != 0 },
	"sql_notes":                func(s *Session, v coltype.Value) { s.keepsNotes = asInt(v) != 0 },
	"max_error_count":          func(s *Session, v coltype.Value) { s.maxWarnings = int(asInt(v)) },
	"max_execution_time":       func(s *Session, v coltype.Value) { s.maxExecutionTime = asDuration(v, time.Millisecond) },
	"long_query_time": func(s *Session, v coltype.Value) {
		seconds, _ := v.(float64)
		s.longQueryTime = time.Duration(min(seconds, forever.Seconds()) * float64(time.Second))
	},
	"wait_timeout":      func(s *Session, v coltype.Value) { s.idleTimeout = asDuration(v, time.Second) },
	"net_read_timeout":  func(s *Session, v coltype.Value) { s.readTimeout = asDuration(v, time.Second) },
	"net_write_timeout": func(s *Session, v coltype.Value) { s.writeTimeout = asDuration(v, time.Second) },
}

// synonyms are the old names that MariaDB's drivers still use, and the new ones.
var synonyms = map[string]string{
	"tx_isolation": "transaction_isolation", "transaction_isolation": "tx_isolation",
	"tx_read_only": "transaction_read_only", "transaction_read_only": "tx_read_only",
}

// SetSessionVariable sets a variable, and the setting that follows it.
func (s *Session) SetSessionVariable(ctx *sql.Context, name string, value coltype.Value) error {
	name = strings.ToLower(name)
	value, err := variable.Check(name, value)
	if err != nil {
		return err
	}
	if !slices.Contains([]string{"sql_mode", "time_zone", "autocommit", "transaction_read_only", "transaction_isolation"}, name) { // which change often
		s.cache.changes++
	}
	for _, name := range []string{name, synonyms[name]} {
		if name == "" {
			continue
		}
		if err := s.BaseSession.SetSessionVariable(ctx, name, value); err != nil {
			return err
		}
		if err := s.decode(ctx, name); err != nil {
			return err
		}
	}
	if name == "max_join_size" {
		return s.SetSessionVariable(ctx, "sql_big_selects", s.maxJoinSize == math.MaxUint64)
	}
	return nil
}

// GetSessionVariable reads a variable. The engine gives a session a copy of those that are only global, which goes stale.
func (s *Session) GetSessionVariable(ctx *sql.Context, name string) (coltype.Value, error) {
	if variable, value, ok := sql.SystemVariables.GetGlobal(name); ok && variable.IsGlobalOnly() {
		return value, nil
	}
	return s.BaseSession.GetSessionVariable(ctx, name)
}

func (s *Session) decode(ctx *sql.Context, name string) error {
	decoder, ok := decoders[name]
	if !ok {
		return nil
	}
	value, err := s.GetSessionVariable(ctx, name)
	if err == nil {
		decoder(s, value)
	}
	return err
}

// loadSettings decodes the variables of a new session, and names its zone and character set.
func (s *Session) loadSettings(ctx *sql.Context) error {
	for name := range decoders {
		if err := s.decode(ctx, name); err != nil {
			return err
		}
	}
	if err := s.takeInteractiveTimeout(ctx); err != nil {
		return err
	}
	if client := s.login.Client; client != nil && client.Collation != sql.Collation_Unspecified {
		charset := client.Collation.CharacterSet()
		err := cmp.Or(s.SetSessionVariable(ctx, "character_set_client", charset.Name()), s.SetSessionVariable(ctx, "character_set_results", charset.Name()))
		if err == nil && charset == sql.CharacterSet_utf8mb4 && client.Collation.Sorter() != nil {
			err = s.SetSessionVariable(ctx, "collation_connection", client.Collation.Name())
		}
		if err != nil {
			return err
		}
	}
	return s.BaseSession.SetSessionVariable(ctx, "time_zone", s.zone.Location().String())
}

// withSelectLimit gives sql_select_limit to a client's own SELECT that has no LIMIT.
func (st *Statement) withSelectLimit(tree ast.Statement) ast.Statement {
	parent := st.query.parent
	if st.session.selectLimit == math.MaxInt64 || st.sink != st.query.sink || st.changing != nil || parent != nil && parent.procedure != "" {
		return tree
	}
	limit := &ast.Limit{Rowcount: ast.NewIntVal(strconv.AppendInt(nil, st.session.selectLimit, 10))}
	switch query := tree.(type) {
	case *ast.Select:
		if limited := *query; query.Limit == nil && query.Into == nil {
			limited.Limit = limit
			return &limited
		}
	case *ast.SetOp:
		if limited := *query; query.Limit == nil && query.Into == nil {
			limited.Limit = limit
			return &limited
		}
	}
	return tree
}

func (e *Engine) zoneNamed(name string) *wallclock.Zone {
	location, err := calendar.LoadZone(name)
	if err != nil { // SYSTEM: variable.Check lets no other such name through
		return e.zone
	}
	return wallclock.NewZone(location)
}

func asText(v coltype.Value) string {
	text, _ := v.(string)
	return text
}

func asInt(v coltype.Value) int64 {
	converted, _, _ := types.Int64.Convert(nil, v) //nolint:staticcheck // converting a number uses no context
	n, _ := converted.(int64)
	return n
}

const forever = 100 * 365 * 24 * time.Hour

func asDuration(v coltype.Value, unit time.Duration) time.Duration {
	return time.Duration(min(asInt(v), int64(forever/unit))) * unit
}

// Charsets are what a session's client sends and expects. Inside the server all text is UTF-8.
type Charsets struct{ Client, Results sql.CharacterSetID }

// Charsets returns character_set_client and character_set_results.
func (s *Session) Charsets() Charsets { return s.charsets }

// GetCharacterSetResults keeps the engine from converting text, which it does for only some types.
func (s *Session) GetCharacterSetResults() sql.CharacterSetID { return sql.CharacterSet_utf8mb4 }
