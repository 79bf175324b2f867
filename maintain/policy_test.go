package maintain

import (
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/cq/calendar"
	syntax "github.com/cqsql/cqsql/sql"
)

func tableOf(t *testing.T, names ...string) (*schema.Table, *schema.Rows) {
	t.Helper()
	typeOf := map[string]sql.Type{"ts": types.Timestamp, "day": types.Date, "n": types.Int64, "note": types.Text}
	def, rows := &schema.Table{Database: "test", Name: "t"}, &schema.Rows{Primary: &schema.Keys{}}
	for i, name := range names {
		stored, err := coltype.Of(typeOf[name])
		require.NoError(t, err)
		def.Columns, rows.Types = append(def.Columns, schema.Column{ID: schema.ColumnID(i + 1), Name: name}), append(rows.Types, stored)
	}
	return def, rows
}

func amend(t *testing.T, def *schema.Table, rows *schema.Rows, options, zone string) (schema.Policy, error) {
	t.Helper()
	parsed, _, err := syntax.Parse("ALTER TABLE t SET MAINTENANCE ("+options+")", syntax.Mode{})
	require.NoError(t, err)
	stmt, ok := parsed.(*syntax.SetMaintenance)
	require.True(t, ok)
	return amended(def, rows, stmt, zone)
}

func TestOptionsChangeOnlyWhatTheyName(t *testing.T) {
	def, rows := tableOf(t, "n", "ts")
	history, minInterval := new(fixed(2*day)), new(fixed(time.Hour))
	for _, step := range []struct {
		options, zone string
		want          schema.Policy
	}{
		{"history = '2d'", "UTC", schema.Policy{History: history, Zone: "UTC"}},
		{"retention = '1d'", "Asia/Tokyo", schema.Policy{History: history, Retention: fixed(day), TimeColumn: 2, Zone: "Asia/Tokyo"}},
		{"min_interval = '1h'", "UTC", schema.Policy{History: history, MinInterval: minInterval, Retention: fixed(day), TimeColumn: 2, Zone: "Asia/Tokyo"}},
		{
			"time_column = 'n', time_unit = 'ms'", "UTC",
			schema.Policy{History: history, MinInterval: minInterval, Retention: fixed(day), TimeColumn: 1, TimeUnit: time.Millisecond, Zone: "Asia/Tokyo"},
		},
		{"retention = 'off', time_column = 'ts'", "UTC", schema.Policy{History: history, MinInterval: minInterval, TimeColumn: 2, Zone: "UTC"}},
	} {
		var err error
		def.Maintenance, err = amend(t, def, rows, step.options, step.zone)
		require.NoError(t, err, step.options)
		require.Equal(t, step.want, def.Maintenance, step.options)
	}
}

func TestRetentionNeedsOneUsableTimeColumn(t *testing.T) {
	for refusal, c := range map[string]struct {
		columns []string
		options string
	}{
		"has no TIMESTAMP, DATETIME or DATE": {[]string{"n"}, ""},
		"several time columns (ts, day)":     {[]string{"ts", "day"}, ""},
		"has no column gone":                 {[]string{"ts"}, ", time_column = 'gone'"},
		"it must be a TIMESTAMP":             {[]string{"note"}, ", time_column = 'note'"},
		"say what it counts":                 {[]string{"n"}, ", time_column = 'n'"},
		"time_unit is for an integer":        {[]string{"ts"}, ", time_unit = 's'"},
	} {
		def, rows := tableOf(t, c.columns...)
		_, err := amend(t, def, rows, "retention = '1d'"+c.options, "UTC")
		assert.ErrorContains(t, err, refusal)
	}
}

func TestAgesCountBackInThePolicysZone(t *testing.T) {
	zone, err := calendar.LoadZone("Europe/Berlin")
	require.NoError(t, err)
	p, summer := policy{zone: zone}, time.Date(2024, time.March, 31, 12, 0, 0, 0, time.UTC)
	for written, want := range map[string]time.Time{
		"1d":    summer.Add(-day),
		"1cd":   summer.Add(-23 * time.Hour),
		"1mo":   time.Date(2024, time.February, 29, 13, 0, 0, 0, time.UTC),
		"5000y": timecol.Earliest,
	} {
		age, err := calendar.ParseAge(written)
		require.NoError(t, err)
		assert.Equal(t, want.UTC(), p.ago(summer, age).UTC(), written)
	}
}
