package catalog

import (
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// The constant default of a TIMESTAMP is an instant. It is stored with an offset, and shown in the session's zone.

// constantDefault returns such a default, if a column has one.
func constantDefault(c *schema.Column) (wallclock.Text, bool) {
	if c.Default == nil || !strings.HasPrefix(c.Type.SQL, "timestamp") {
		return wallclock.Text{}, false
	}
	text, ok := wallclock.Parse(strings.Trim(*c.Default, "'"))
	return text, ok && !text.IsZero
}

func pinDefaults(def *schema.Table, zone *wallclock.Zone) {
	for i := range def.Columns {
		if text, ok := constantDefault(&def.Columns[i]); ok && !text.HasOffset {
			at, _ := zone.Instant(text.Wall)
			def.Columns[i].Default = new("'" + time.UnixMicro(at).UTC().Format(sql.TimestampDatetimeLayout) + "+00:00'")
		}
	}
}

func shownDefault(c *schema.Column, zone *wallclock.Zone) *string {
	if text, ok := constantDefault(c); ok && text.HasOffset {
		return new("'" + text.In(zone).Format(sql.TimestampDatetimeLayout) + "'")
	}
	return c.Default
}
