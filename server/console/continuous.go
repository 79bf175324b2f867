package console

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/cqsql/cqsql/cq"
	"github.com/cqsql/cqsql/server/rest"
	syntax "github.com/cqsql/cqsql/sql"
)

type cqList struct {
	Queries listing[rest.Member]     `json:"queries"`
	Runs    map[string][]rest.Member `json:"runs"` // of those listed, by their subject
	States  map[string]int           `json:"states"`
}

func readCQs(r *reading) cqList {
	const runsShown = 20
	all := r.read(rest.ContinuousQueries)
	for _, q := range all {
		delete(q, "definition") // its keywords would match most filters
	}
	all = urgentFirst(all, func(q rest.Member) bool { return cq.State(q.Text("state")) == cq.Failing })
	list := cqList{r.list(all), map[string][]rest.Member{}, countBy(all, "state")}
	runs := readRuns(r)
	for _, q := range list.Queries.Rows {
		q["subject"] = subjectOf(q)
		list.Runs[subjectOf(q)] = newest(runs[subjectOf(q)], runsShown)
	}
	return list
}

type cqDetail struct {
	Query        rest.Member   `json:"query"`
	Upstream     rest.Member   `json:"upstream"` // the query that writes its source, if the viewer sees one
	Runs         []rest.Member `json:"runs"`
	Windows      []window      `json:"windows"`
	WindowsError string        `json:"windowsError,omitempty"` // the rest is still worth showing
}

// window is a row of EXPLAIN CQ. Its times are in the query's zone.
type window struct {
	Occurrence int64  `json:"occurrence"`
	Execution  string `json:"execution"`
	Start      string `json:"start"`
	End        string `json:"end"`
}

func (c *Console) readCQ(r *reading) cqDetail {
	const runsShown = 60
	name := syntax.Name{Schema: r.parameters.Get("schema"), Name: r.parameters.Get("name")}
	all := r.read(rest.ContinuousQueries)
	at := slices.IndexFunc(all, func(q rest.Member) bool { return q.Text("schemaName") == name.Schema && q.Text("name") == name.Name })
	if at < 0 {
		r.note(&rest.Refusal{Status: http.StatusNotFound, Detail: "It has been dropped, or this account lacks the EVENT privilege on its database."})
		return cqDetail{}
	}
	detail := cqDetail{Query: all[at], Runs: newest(readRuns(r)[subjectOf(all[at])], runsShown)}
	if source := all[at].Text("source"); source != "" {
		detail.Upstream = indexBy(all, "target")[source]
	}
	err := c.inSession(r.ctx, r.viewer, func(db *sql.Conn) (err error) {
		detail.Windows, err = nextWindows(r.ctx, db, name)
		return err
	})
	if err != nil {
		detail.WindowsError = err.Error()
	}
	return detail
}

func nextWindows(ctx context.Context, db *sql.Conn, name syntax.Name) (windows []window, err error) {
	rows, err := db.QueryContext(ctx, "EXPLAIN CQ "+name.String()+" LIMIT 5")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		var w window
		var timeout int64
		err = rows.Scan(&w.Occurrence, &w.Execution, &w.Start, &w.End, &timeout)
		windows = append(windows, w)
	}
	return windows, errors.Join(err, rows.Err())
}

// readRuns returns the jobs of continuous queries by subject, the oldest first.
func readRuns(r *reading) map[string][]rest.Member {
	runs := map[string][]rest.Member{}
	for _, job := range r.read(rest.Jobs) {
		if subject := job.Text("subject"); strings.HasPrefix(job.Text("kind"), "CQ_") {
			runs[subject] = append(runs[subject], job)
		}
	}
	return runs
}

func subjectOf(q rest.Member) string {
	return syntax.Name{Schema: q.Text("schemaName"), Name: q.Text("name")}.Shown()
}

func newest(runs []rest.Member, limit int) []rest.Member {
	return append([]rest.Member{}, runs[max(len(runs)-limit, 0):]...)
}
