package views

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/kill"
	"github.com/cqsql/cqsql/maintain"
)

func maintenance(m *maintain.Manager) *View {
	type row = maintain.Info
	return newView("MAINTENANCE", m.List,
		word("SCHEMA_NAME", func(r row) string { return r.Schema }),
		word("TABLE_NAME", func(r row) string { return r.Table }),
		word("ACTIVITY", func(r row) string { return r.Activity }),
		word("STATE", func(r row) string { return r.State }),
		word("POLICY", func(r row) string { return r.Policy }),
		optional("TABLE_TSO", types.Uint64, func(r row) uint64 { return uint64(r.Latest) }),
		optional("MEASURED_TSO", types.Uint64, func(r row) uint64 { return uint64(r.Measured) }),
		instant("LAST_RUN_TIME", func(r row) time.Time { return r.LastRun }),
		id("JOB_ID", func(r row) kill.ID { return r.Job }),
		word("LEASE_NODE_ID", func(r row) string { return r.LeaseNode }),
		instant("LEASE_EXPIRY", func(r row) time.Time { return r.LeaseExpiry }),
		word("HELD_BACK_BY", func(r row) string { return r.HeldBy }),
		text("LAST_ERROR", func(r row) string { return r.Error }),
	)
}

func tableStorage(m *maintain.Manager) *View {
	type row = maintain.TableStorage
	figure := func(name string, get func(row) uint64) column[row] {
		return column[row]{name, types.Uint64, func(r row) coltype.Value {
			if r.Err != nil {
				return nil
			}
			return get(r)
		}}
	}
	return newView("TABLE_STORAGE", m.Storage,
		word("SCHEMA_NAME", func(r row) string { return r.Schema }),
		word("TABLE_NAME", func(r row) string { return r.Table }),
		figure("TABLE_ROWS", func(r row) uint64 { return r.Loose + r.Settled }),
		figure("SETTLED_ROWS", func(r row) uint64 { return r.Settled }),
		column[row]{"SETTLED_SHARE", types.Float64, func(r row) coltype.Value {
			if r.Err != nil {
				return nil
			}
			return float64(r.Settled) / float64(max(r.Loose+r.Settled, 1))
		}},
		figure("ROW_BYTES", func(r row) uint64 { return r.Rows.Loose }),
		figure("CHUNK_BYTES", func(r row) uint64 { return r.Rows.Chunks }),
		figure("INDEX_BYTES", func(r row) uint64 { return r.Indexes }),
		figure("HISTORY_BYTES", func(r row) uint64 { return r.History }),
		figure("CHUNKS", func(r row) uint64 { return uint64(r.Chunks) }),
		figure("RUNS", func(r row) uint64 { return uint64(r.Runs) }),
		text("DAMAGE", func(r row) string {
			if r.Err == nil {
				return ""
			}
			return r.Err.Error()
		}),
	)
}
