package views

import (
	"time"

	"github.com/cqsql/cqsql/cq"
	"github.com/cqsql/cqsql/kill"
)

func continuousQueries(queries *cq.Manager) *View {
	type row = cq.Info
	return newView("CONTINUOUS_QUERIES", queries.List,
		word("SCHEMA_NAME", func(q row) string { return q.Schema }),
		word("NAME", func(q row) string { return q.Name }),
		word("STATE", func(q row) string { return string(q.State) }),
		word("EVERY", func(q row) string { return q.Every }),
		word("START_OFFSET", func(q row) string { return q.StartOffset }),
		word("END_OFFSET", func(q row) string { return q.EndOffset }),
		instant("BOUNDARY", func(q row) time.Time { return q.Boundary }),
		flag("EXPLICIT_BOUNDARY", func(q row) bool { return q.ExplicitBoundary }),
		word("TIME_ZONE", func(q row) string { return q.Zone }),
		word("TIMEOUT_POLICY", func(q row) string { return string(q.Policy) }),
		word("SOURCE", func(q row) string { return q.Source }),
		word("TARGET", func(q row) string { return q.Target }),
		count("NEXT_OCCURRENCE", func(q row) int64 { return q.Next }),
		instant("NEXT_EXECUTION_TIME", func(q row) time.Time { return q.NextExecution }),
		count("LAG_MS", func(q row) int64 { return q.Lag.Milliseconds() }),
		count("DISCARDED", func(q row) int64 { return q.Discarded }),
		id("LAST_JOB_ID", func(q row) kill.ID { return q.LastJob }),
		text("LAST_ERROR", func(q row) string { return q.LastError }),
		count("FORMAT_VERSION", func(q row) int64 { return int64(q.Format) }),
		word("DEFINER", func(q row) string { return q.Definer }),
		text("DEFINITION", func(q row) string { return q.Definition }),
		text("LATE_DATA", func(q row) string { return q.LateData }),
		instant("COMPLETE_UNTIL", func(q row) time.Time { return q.CompleteUntil }),
		count("BUCKETS_OWED", func(q row) int64 { return q.BucketsOwed }),
		count("CHANGES_IGNORED", func(q row) int64 { return q.ChangesIgnored }),
		instant("RETRY_TIME", func(q row) time.Time { return q.RetryAt }),
	)
}
