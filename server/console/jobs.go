package console

import (
	"slices"

	"github.com/cqsql/cqsql/exec/jobs"
	"github.com/cqsql/cqsql/server/rest"
)

type jobLists struct {
	Running  listing[rest.Member] `json:"running"`
	Finished listing[rest.Member] `json:"finished"` // the newest first
	Statuses map[string]int       `json:"statuses"`
}

func readJobs(r *reading) jobLists {
	var running, finished []rest.Member
	all := r.read(rest.Jobs)
	for _, job := range all {
		if jobs.Status(job.Text("status")).Finished() {
			finished = append(finished, job)
		} else {
			running = append(running, job)
		}
	}
	slices.Reverse(finished)
	return jobLists{r.list(running), r.list(finished), countBy(all, "status")}
}
