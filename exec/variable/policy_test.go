package variable

import (
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/stretchr/testify/assert"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

func TestAVariableTakesEffectOrKeepsItsValue(t *testing.T) {
	Declare()
	for _, c := range []struct {
		name         string
		value, given coltype.Value
		effective    bool
		refusal      sqlerr.Code
	}{
		{name: "max_connections", value: int64(7), given: int64(7), effective: true},
		{name: "sort_buffer_size", value: int64(1 << 20), given: int64(1 << 20), effective: true},
		{name: "lc_time_names", value: "en_US", given: "en_US"},
		{name: "lc_time_names", value: "de_DE", refusal: sqlerr.NotSupported},
		{name: "sql_mode", value: "ansi", given: "ANSI," + combinedModes["ANSI"]},
		{name: "sql_mode", value: "ALLOW_INVALID_DATES", refusal: sqlerr.NotSupported},
		{name: "time_zone", value: "Mars/Olympus", refusal: sqlerr.UnknownTimeZone},
		{name: "transaction_isolation", value: "READ-UNCOMMITTED", refusal: sqlerr.NotSupported},
		{name: "character_set_client", value: "utf16", refusal: sqlerr.UnknownCharset},
	} {
		given, effective, err := Admit(sql.NewEmptyContext(), c.name, false, c.value)
		assert.Equal(t, c.given, given, "%v", c)
		assert.Equal(t, c.effective, effective != nil, "%v", c)
		assert.True(t, err == nil && c.refusal == 0 || sqlerr.Is(err, c.refusal), "%v: %v", c, err)
	}
}
