package cq

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cqsql/cqsql/catalog/timecol"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/exec/parse"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/tso"
	"github.com/cqsql/cqsql/kill"
	syntax "github.com/cqsql/cqsql/sql"
)

// The formats of a record.
const (
	fixedFormat    = 1 // fixed durations, and the last execution time
	calendarFormat = 2 // structured durations, and the next occurrence
	ledgerFormat   = 3 // and what is owed
)

// record is a continuous query as it is stored: its definition and its progress.
type record struct {
	Format  int          `json:"format"`
	Token   string       `json:"token"` // new at each CREATE
	Schema  string       `json:"schema"`
	Name    string       `json:"name"`
	Definer kill.Account `json:"definer"`

	Text    string `json:"text"` // the CREATE as written; only ever shown
	Body    string `json:"body"` // run, but never read for the schedule
	SQLMode string `json:"sqlMode"`
	Zone    string `json:"zone"`
	Policy  Policy `json:"policy"`

	Source timedTable `json:"source"`
	Target timedTable `json:"target"`
	// Columns has, for each column of the body's result, the target's column that takes it, or "".
	Columns []string        `json:"columns"`
	Tables  []codec.TableID `json:"tables"` // all that the body reads
	Views   []storedView    `json:"views,omitempty"`

	Fixed    *fixedSchedule    `json:"fixed,omitempty"`
	Calendar *calendarSchedule `json:"calendar,omitempty"`

	Made     bool     `json:"made,omitempty"`     // the target is the query's own work, and so follows it
	Joined   []joined `json:"joined,omitempty"`   // the other tables whose changes are repaired
	Series   string   `json:"series,omitempty"`   // the column of the source, if any, by which a repair can keep to some groups
	Tails    string   `json:"tails,omitempty"`    // the id under which INCREASE and the like keep the last reading of each bucket
	Measures []string `json:"measures,omitempty"` // an id among those for each argument of such calls
	Points   string   `json:"points,omitempty"`   // the id under which FILL keeps the buckets that are not empty

	Paused    bool        `json:"paused,omitempty"`
	Discarded int64       `json:"discarded,omitempty"`
	Covered   *windows    `json:"covered,omitempty"` // from the earliest ever run or owed to the latest
	Repair    *repairing  `json:"repair,omitempty"`
	Partial   *previewing `json:"partial,omitempty"`

	Counted tso.TSO   `json:"counted,omitempty"` // takes the place of Repair.Position where there is none
	Seen    []tso.TSO `json:"seen,omitempty"`    // commits from that position on that have been dealt with too
	Ignored int64     `json:"ignored,omitempty"` // changes

	Owed      ledger    `json:"owed,omitempty"`
	Ahead     time.Time `json:"ahead,omitzero"`      // the buckets of the window after Covered that end by then are covered too
	Oldest    time.Time `json:"oldest,omitzero"`     // no earlier bucket has had a row
	Began     time.Time `json:"began,omitzero"`      // to read its source
	Inherited stretches `json:"inherited,omitempty"` // in which the target may have rows that are not the query's
}

// joined is a table that the body reads beside its source, or the source where it is read again.
type joined struct {
	ID     codec.TableID `json:"id"`
	Schema string        `json:"schema"`
	Name   string        `json:"name"`
	// Links are its columns that hold the Series on which a row bears. With none, a row bears on all.
	Links []string `json:"links,omitempty"`
}

// timedTable is the source or the target.
type timedTable struct {
	ID     codec.TableID  `json:"id"`
	Schema string         `json:"schema"`
	Name   string         `json:"name"`
	Time   timecol.Column `json:"time"`
}

func (t timedTable) String() string { return t.Schema + "." + t.Name }
func (t timedTable) quoted() string { return syntax.Name{Schema: t.Schema, Name: t.Name}.String() }

// storedView is a view that the body reads, which cannot change while the query exists.
type storedView struct {
	Name    string `json:"name"` // after its database and a dot
	Select  string `json:"select"`
	SQLMode string `json:"sqlMode"`
}

// windows are the occurrences from First to Last.
type windows struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

func (w windows) count() int64 { return max(w.Last-w.First+1, 0) }

type repairing struct {
	Within   *calendar.Duration `json:"within,omitempty"`
	Except   []syntax.Name      `json:"except,omitempty"`
	Position tso.TSO            `json:"position"` // the changes before it have been dealt with
}

type previewing struct {
	Every    calendar.Duration `json:"every"`
	Position tso.TSO           `json:"position"` // the last partial result has the changes before it; 0 if one is owed
}

// calendarSchedule has pointers, so that a missing field is never taken for a zero.
type calendarSchedule struct {
	Every            *parts     `json:"every"`
	StartOffset      *parts     `json:"startOffset"`
	EndOffset        *parts     `json:"endOffset"`
	Width            *parts     `json:"width"`
	Step             *parts     `json:"step"`
	Anchor           *time.Time `json:"anchor"`
	ExplicitBoundary *bool      `json:"explicitBoundary"`
	Next             *int64     `json:"next"`
}

// parts are the months, days and nanoseconds of a duration.
type parts []int64

func partsOf(d calendar.Duration) *parts { return &parts{d.Months, d.Days, int64(d.Fixed)} }

// query is a record with its schedule decoded.
type query struct {
	record
	schedule         calendar.Schedule
	explicitBoundary bool
	next             int64
	body             *syntax.Body // once it has been parsed
}

func formatOf(encoded []byte) int {
	var header struct{ Format int }
	_ = json.Unmarshal(encoded, &header) // 0 if it cannot be read
	return header.Format
}

func decode(encoded []byte) (*query, error) {
	q := &query{}
	err := json.Unmarshal(encoded, &q.record)
	if q.Format > ledgerFormat {
		return nil, fmt.Errorf("its record is in format %d, and this server knows only formats 1 to 3", q.Format)
	}
	if err == nil {
		err = q.decodeSchedule()
	}
	if err == nil {
		err = errors.Join(q.schedule.Check(calendar.Limits{}), q.Source.Time.Resolve(), q.Target.Time.Resolve())
	}
	if err != nil {
		return nil, fmt.Errorf("its record is damaged: %w", err)
	}
	return q, nil
}

func (q *query) decodeSchedule() (err error) {
	if q.schedule.Zone, err = calendar.LoadZone(q.Zone); err != nil {
		return err
	}
	switch {
	case q.Format == fixedFormat && q.Fixed != nil:
		return q.decodeFixed()
	case q.Format >= calendarFormat && q.Calendar != nil:
		return q.decodeCalendar()
	}
	return fmt.Errorf("it lacks the schedule of format %d", q.Format)
}

func (q *query) decodeCalendar() error {
	c, s := q.Calendar, &q.schedule
	if c.Anchor == nil || c.ExplicitBoundary == nil || c.Next == nil || *c.Next < 0 {
		return errors.New("its anchor or next occurrence is missing or invalid")
	}
	s.Anchor, q.explicitBoundary, q.next = c.Anchor.In(s.Zone), *c.ExplicitBoundary, *c.Next
	for into, from := range map[*calendar.Duration]*parts{
		&s.Every: c.Every, &s.StartOffset: c.StartOffset, &s.EndOffset: c.EndOffset, &s.Width: c.Width, &s.Step: c.Step,
	} {
		if from == nil || len(*from) != 3 {
			return errors.New("one of its durations is missing or incomplete")
		}
		*into = calendar.Duration{Months: (*from)[0], Days: (*from)[1], Fixed: time.Duration((*from)[2])}
	}
	return nil
}

// encode returns the record, in the format that it was created in.
func (q *query) encode() ([]byte, error) {
	if q.Format == fixedFormat {
		return q.encodeFixed()
	}
	s, anchor := q.schedule, q.schedule.Anchor.UTC()
	q.Calendar = &calendarSchedule{
		Every: partsOf(s.Every), StartOffset: partsOf(s.StartOffset), EndOffset: partsOf(s.EndOffset),
		Width: partsOf(s.Width), Step: partsOf(s.Step), Anchor: &anchor, ExplicitBoundary: &q.explicitBoundary, Next: &q.next,
	}
	return json.Marshal(q.record)
}

func (q *query) key() key       { return keyOf(q.Schema, q.Name) }
func (q *query) String() string { return syntax.Name{Schema: q.Schema, Name: q.Name}.Shown() }

func (q *query) parseBody() (*syntax.Body, error) {
	if q.body != nil {
		return q.body, nil
	}
	body, err := syntax.ParseBody(q.Body, parse.ModeOf(q.SQLMode).Mode)
	if err == nil {
		q.body = body
	}
	return body, err
}

// hasLedger reports whether the record can store what is owed.
func (q *query) hasLedger() bool { return q.Format >= ledgerFormat }

// followsAll reports whether the query owes every ended bucket, and not only those that it has run.
func (q *query) followsAll() bool { return q.hasLedger() && q.Repair != nil }

// isRepeatable reports whether to compute what is not owed changes nothing.
func (q *query) isRepeatable() bool {
	return q.followsAll() && q.Repair.Except == nil && q.Repair.Within == nil
}

// position returns the TSO before which changes have been dealt with.
func (q *query) position() *tso.TSO {
	if q.Repair != nil {
		return &q.Repair.Position
	}
	return &q.Counted
}

// watched returns the tables whose changes the query reads.
func (q *query) watched() []codec.TableID {
	ids := []codec.TableID{q.Source.ID}
	for _, j := range q.Joined {
		if j.ID != q.Source.ID {
			ids = append(ids, j.ID)
		}
	}
	return ids
}

// cover adds windows to those that have been run.
func (q *query) cover(w windows) {
	if q.Covered != nil {
		w = windows{min(w.First, q.Covered.First), max(w.Last, q.Covered.Last)}
	}
	q.Covered = &w
}
