package variable

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// DefaultSQLMode is MySQL's.
const DefaultSQLMode = "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"

// sqlModes are all that there are, in the order in which MySQL shows them.
const sqlModes = `REAL_AS_FLOAT PIPES_AS_CONCAT ANSI_QUOTES IGNORE_SPACE ONLY_FULL_GROUP_BY NO_UNSIGNED_SUBTRACTION NO_DIR_IN_CREATE ANSI
	NO_AUTO_VALUE_ON_ZERO NO_BACKSLASH_ESCAPES STRICT_TRANS_TABLES STRICT_ALL_TABLES NO_ZERO_IN_DATE NO_ZERO_DATE ALLOW_INVALID_DATES
	ERROR_FOR_DIVISION_BY_ZERO TRADITIONAL NO_AUTO_CREATE_USER HIGH_NOT_PRECEDENCE NO_ENGINE_SUBSTITUTION PAD_CHAR_TO_FULL_LENGTH TIME_TRUNCATE_FRACTIONAL`

// combinedModes stand for others, which the engine knows only in part.
var combinedModes = map[string]string{
	"ANSI":        "REAL_AS_FLOAT,PIPES_AS_CONCAT,ANSI_QUOTES,IGNORE_SPACE,ONLY_FULL_GROUP_BY",
	"TRADITIONAL": "STRICT_TRANS_TABLES,STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION",
}

// refusedModes have what to do instead.
var refusedModes = map[string]string{
	"ALLOW_INVALID_DATES":      "keep such dates as text",
	"HIGH_NOT_PRECEDENCE":      "write ! or parentheses",
	"PAD_CHAR_TO_FULL_LENGTH":  "use RPAD",
	"TIME_TRUNCATE_FRACTIONAL": "cut the digits off first",
}

// checkSQLMode returns a new sql_mode with its combined modes spelled out.
func checkSQLMode(t sql.Type, value coltype.Value) (_ coltype.Value, err error) {
	text, isText := value.(string)
	if bits, isBits := value.(uint64); isBits { // the engine has read a literal already
		set, _ := t.(sql.SetType)
		if text, err = set.BitsToString(bits); err != nil {
			return nil, err
		}
	} else if !isText {
		return value, nil
	}
	modes := strings.Split(strings.ToUpper(text), ",")
	for _, mode := range slices.Clone(modes) {
		if instead, refused := refusedModes[strings.TrimSpace(mode)]; refused {
			return nil, sqlerr.New(sqlerr.NotSupported, "The sql_mode %s is not supported: %s", mode, instead)
		}
		if parts, ok := combinedModes[mode]; ok {
			modes = append(modes, parts)
		}
	}
	return strings.Join(modes, ","), nil
}

// ReadRealAsFloat keeps to REAL_AS_FLOAT in the columns that a statement defines.
func ReadRealAsFloat(stmt ast.Statement, sqlMode string) {
	switch stmt := stmt.(type) {
	case *ast.AlterTable:
		for _, clause := range stmt.Statements {
			ReadRealAsFloat(clause, sqlMode)
		}
	case *ast.DDL:
		if stmt.TableSpec == nil || !strings.Contains(sqlMode, "REAL_AS_FLOAT") {
			return
		}
		for _, column := range stmt.TableSpec.Columns {
			if strings.EqualFold(column.Type.Type, "real") {
				column.Type.Type = "float"
			}
		}
	}
}
