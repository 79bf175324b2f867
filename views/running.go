package views

import (
	"context"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec"
	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/internal/nodes"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/txn"
	"github.com/cqsql/cqsql/kill"
)

// activity is the transactions and the locks, which are read together as each explains the other.
type activity struct {
	Transactions []txn.Info
	Locks        []lock.Info
}

type activitySource func(context.Context, account.Viewer) (activity, error)

func defineActivity(engine *exec.Engine) activitySource {
	gather := nodes.DefineList(engine.Nodes, "transactions", func() []activity {
		locks := engine.Txns.Locks()
		return []activity{{engine.Txns.List(), locks}}
	})
	return func(ctx context.Context, viewer account.Viewer) (all activity, err error) {
		parts, err := gather(ctx)
		for _, part := range parts {
			all.Transactions, all.Locks = append(all.Transactions, part.Transactions...), append(all.Locks, part.Locks...)
		}
		txn.MarkWaiting(all.Transactions, all.Locks)
		all.Transactions = slices.DeleteFunc(all.Transactions, func(t txn.Info) bool { return !viewer.Sees(t.Owner) })
		slices.SortFunc(all.Transactions, func(a, b txn.Info) int { return a.StartTime.Compare(b.StartTime) })
		visible := map[kill.ID]bool{}
		for _, t := range all.Transactions {
			visible[t.ID] = true
		}
		all.Locks = slices.DeleteFunc(all.Locks, func(l lock.Info) bool { return !viewer.SeesAll && !visible[l.Owner] })
		return all, err
	}
}

func transactions(read activitySource) *View {
	type row = txn.Info
	list := func(ctx context.Context, viewer account.Viewer) ([]row, error) {
		all, err := read(ctx, viewer)
		return all.Transactions, err
	}
	return newView("TRANSACTIONS", list,
		node("COORDINATOR_NODE_ID", func(t row) kill.ID { return t.ID }),
		word("STATE", func(t row) string { return t.State.String() }),
		id("ID", func(t row) kill.ID { return t.ID }),
		instant("START_TIME", func(t row) time.Time { return t.StartTime }),
		flag("IMPLICIT", func(t row) bool { return t.Implicit }),
		word("TYPE", func(t row) string { return map[bool]string{true: "READ_ONLY", false: "READ_WRITE"}[t.ReadOnly] }),
		word("PRIORITY", func(t row) string { return t.Priority.String() }),
		optional("CONNECTION_ID", types.Int64, func(t row) int64 { return int64(t.ConnectionID) }),
		word("USER_NAME", func(t row) string { return t.Owner.User }),
		count("ROWS_WRITTEN", func(t row) int64 { return t.RowsWritten }),
	)
}

func locks(read activitySource) *View {
	type row = lock.Info
	list := func(ctx context.Context, viewer account.Viewer) ([]row, error) {
		all, err := read(ctx, viewer)
		return all.Locks, err
	}
	return newView("LOCKS", list,
		node("OWNING_NODE_ID", func(l row) kill.ID { return l.Owner }),
		id("TX_ID", func(l row) kill.ID { return l.Owner }),
		word("OBJECT_ID", func(l row) string { return l.Object.Name }),
		word("MODE", func(l row) string { return l.Mode.String() }),
		flag("GRANTED", func(l row) bool { return l.Granted }),
		id("BLOCKED_BY_TX_ID", func(l row) kill.ID { return l.BlockedBy }),
		count("ROW_COUNT", func(l row) int64 { return l.Rows }),
		count("RANGE_COUNT", func(l row) int64 { return l.Ranges }),
	)
}

func sqlQueries(engine *exec.Engine) *View {
	type row = exec.QueryInfo
	gather := nodes.DefineList(engine.Nodes, "queries", engine.Queries)
	list := func(ctx context.Context, viewer account.Viewer) ([]row, error) {
		queries, err := gather(ctx)
		queries = slices.DeleteFunc(queries, func(q row) bool { return !viewer.Sees(q.Owner) })
		slices.SortFunc(queries, func(a, b row) int { return a.Started.Compare(b.Started) })
		return queries, err
	}
	v := newView("SQL_QUERIES", list,
		node("INITIATOR_NODE_ID", func(q row) kill.ID { return q.ID }),
		word("PHASE", func(q row) string { return q.Phase.String() }),
		id("QUERY_ID", func(q row) kill.ID { return q.ID }),
		id("PARENT_QUERY_ID", func(q row) kill.ID { return q.ParentID }),
		text("ORIGINAL_SQL", func(q row) string { return q.SQL }),
		instant("START_TIME", func(q row) time.Time { return q.Started }),
		word("SCHEMA_NAME", func(q row) string { return q.Schema }),
		id("TX_ID", func(q row) kill.ID { return q.TxID }),
		optional("CONNECTION_ID", types.Int64, func(q row) int64 { return int64(q.ConnectionID) }),
		word("USER_NAME", func(q row) string { return q.Owner.User }),
		id("JOB_ID", func(q row) kill.ID { return q.JobID }),
		count("ROWS_READ", func(q row) int64 { return q.RowsRead }),
		count("MEMORY_BYTES", func(q row) int64 { return q.MemoryBytes }),
		count("ROWS_CHANGED", func(q row) int64 { return q.RowsWritten }),
		word("STAGE", func(q row) string { return q.Stage }),
		column[row]{"STAGE_PROGRESS", types.Float64, func(q row) coltype.Value {
			if q.Progress == nil {
				return nil
			}
			return *q.Progress
		}},
		word("TYPE", func(q row) string { return q.Type }),
	)
	v.apiOnly = 1
	return v
}

func computeJobs(engine *exec.Engine) *View {
	type row = jobs.Info
	list := func(ctx context.Context, viewer account.Viewer) ([]row, error) {
		all, err := engine.Jobs.List(ctx)
		return slices.DeleteFunc(all, func(j row) bool { return !viewer.Sees(j.Owner) }), err
	}
	return newView("COMPUTE_JOBS", list,
		id("ID", func(j row) kill.ID { return j.ID }),
		node("COORDINATOR_NODE_ID", func(j row) kill.ID { return j.ID }),
		word("STATUS", func(j row) string { return j.Status.String() }),
		instant("CREATE_TIME", func(j row) time.Time { return j.CreateTime }),
		instant("START_TIME", func(j row) time.Time { return j.StartTime }),
		instant("FINISH_TIME", func(j row) time.Time { return j.FinishTime }),
		word("KIND", func(j row) string { return j.Kind }),
		word("SUBJECT", func(j row) string { return j.Subject }),
		instant("RANGE_START", func(j row) time.Time { return j.RangeStart }),
		instant("RANGE_END", func(j row) time.Time { return j.RangeEnd }),
		count("ROWS_WRITTEN", func(j row) int64 { return j.RowsWritten }),
		column[row]{"PROGRESS", types.Float64, func(j row) coltype.Value { return j.Progress }},
		text("ERROR", func(j row) string { return j.Error }),
	)
}
