// Package jobs runs compute jobs in a bounded pool, and keeps their history.
// A job is a plain function.
//
// It serves the server and is not a supported API.
package jobs

import (
	"errors"
	"time"

	"github.com/cqsql/cqsql/kill"
)

var (
	// ErrKilled is the cause of a killed job's context, and its error.
	ErrKilled = errors.New("the job was killed")
	// ErrClosed refuses a job, or stops one, because the server is shutting down.
	ErrClosed = errors.New("the server is shutting down")
	errLapsed = errors.New("the job's node lost its lease")
	// ErrQueueFull refuses a job because too many are queued.
	ErrQueueFull = errors.New("too many jobs are queued")
)

// Status is how far a job has come. The words reach disk.
type Status string

// The statuses.
const (
	Queued    Status = "QUEUED"
	Executing Status = "EXECUTING"
	Completed Status = "COMPLETED"
	Failed    Status = "FAILED"
	Canceling Status = "CANCELING"
	Canceled  Status = "CANCELED"
)

func (s Status) String() string { return string(s) }

// Finished reports whether the status is final.
func (s Status) Finished() bool { return s == Completed || s == Failed || s == Canceled }

// Spec describes a job.
type Spec struct {
	Kind string `json:"kind"`
	// Subject is what the job works on. Subjects take turns in the pool, and
	// history is bounded for each.
	Subject    string       `json:"subject"`
	Owner      kill.Account `json:"owner"`
	RangeStart time.Time    `json:"rangeStart,omitzero"`
	RangeEnd   time.Time    `json:"rangeEnd,omitzero"`
	// Key is the idempotency key of the work, if whoever submits it has stored one.
	Key string `json:"key,omitempty"`
	// Scheduled marks a run that would be made again if it were lost. It has
	// workers of its own, and stores nothing until it ends.
	Scheduled bool `json:"scheduled,omitzero"`
}

// Info is a job's row. A time that has not come is zero.
type Info struct {
	ID kill.ID `json:"id"`
	Spec
	Status      Status    `json:"status"`
	CreateTime  time.Time `json:"createTime"`
	StartTime   time.Time `json:"startTime,omitzero"`
	FinishTime  time.Time `json:"finishTime,omitzero"`
	RowsWritten int64     `json:"rowsWritten,omitzero"`
	// Progress goes from 0 to 1.
	Progress float64 `json:"progress,omitzero"`
	Error    string  `json:"error,omitzero"`
}
