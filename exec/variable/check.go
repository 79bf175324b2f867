package variable

import (
	"fmt"
	"strings"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/txn"
)

// Check returns the value to set a variable to, or refuses what the
// engine would accept and then not honour.
func Check(name string, value coltype.Value) (coltype.Value, error) {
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
	case DisabledRules:
		_, err := plan.RulesNamed(text)
		return value, err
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
		if _, known := IsolationLevels[strings.ToUpper(text)]; !isText || !known {
			return nil, ErrIsolation(fmt.Sprint(value))
		}
	}
	return value, nil
}

const systemZone = "SYSTEM"

// IsolationLevels are those that there are, by the values of transaction_isolation.
var IsolationLevels = map[string]txn.Isolation{"READ-COMMITTED": txn.ReadCommitted, "REPEATABLE-READ": txn.RepeatableRead, "SERIALIZABLE": txn.Serializable}

// ErrIsolation refuses any other.
func ErrIsolation(level string) error {
	return sqlerr.New(sqlerr.NotSupported, "Isolation level %s is not supported: use READ COMMITTED, REPEATABLE READ or SERIALIZABLE", level)
}
