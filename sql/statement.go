package sql

import (
	"strings"
	"time"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/kill"
)

// Statement is a pointer to one of the statement types of this package.
type Statement interface {
	// Params is the number of ? placeholders in the statement.
	Params() int
	setParams(n int)
}

// placeholders makes a type a Statement.
type placeholders struct{ count int }

// Params is the number of ? placeholders in the statement.
func (p *placeholders) Params() int     { return p.count }
func (p *placeholders) setParams(n int) { p.count = n }

// Name names a table or a continuous query.
type Name struct {
	Schema string // empty for the current database
	Name   string
}

// String returns the name as SQL, in quotes.
func (n Name) String() string {
	if n.Schema == "" {
		return QuoteName(n.Name)
	}
	return QuoteName(n.Schema) + "." + QuoteName(n.Name)
}

// Shown returns the name for people to read: in quotes only if a dot in it would mislead.
func (n Name) Shown() string {
	if strings.Contains(n.Schema+n.Name, ".") {
		return n.String()
	}
	return n.Schema + "." + n.Name
}

// ValueKind says how a Value was written.
type ValueKind uint8

// The kinds of value.
const (
	NoValue       ValueKind = iota // its clause was left out
	TextValue                      // a string, or a bare date or time
	NumberValue                    // a whole number
	ParamValue                     // ?
	VariableValue                  // @name
)

// Value is an argument that may not be known until the statement runs.
type Value struct {
	Kind  ValueKind
	Text  string // a literal's value, or a variable's name without the @
	Index int    // which of the statement's placeholders, from 0
}

// IsZero reports whether the value was left out.
func (v Value) IsZero() bool { return v.Kind == NoValue }

// TimeoutPolicy says what becomes of the windows that a late CQ has missed.
type TimeoutPolicy uint8

// The timeout policies.
const (
	Blocked TimeoutPolicy = iota // they all run
	Discard                      // they are skipped
)

// CreateCQ is CREATE CONTINUOUS QUERY. A clause that was left out is nil, empty or zero.
type CreateCQ struct {
	placeholders
	Name                   Name
	OrReplace, IfNotExists bool

	Every, StartOffset, EndOffset *calendar.Duration
	Boundary                      string // for calendar.ParseInstant
	Policy                        TimeoutPolicy
	TimeZone                      string

	TimeColumn string
	Unit       time.Duration // one tick of an integer time column
	StoredIn   string        // the zone of a DATETIME or DATE time column

	IgnoreLate   bool // LATE DATA IGNORE
	RepairWithin *calendar.Duration
	RepairExcept []Name
	PartialEvery *calendar.Duration

	Body *Body
	Text string // the whole statement as written; the body alone is Body.Text
}

// DropCQ is DROP CONTINUOUS QUERY.
type DropCQ struct {
	placeholders
	Name     Name
	IfExists bool
}

// AlterCQ is ALTER CONTINUOUS QUERY.
type AlterCQ struct {
	placeholders
	Name  Name
	Pause bool // else RESUME
}

// RefreshCQ is REFRESH CONTINUOUS QUERY.
type RefreshCQ struct {
	placeholders
	Name     Name
	From, To Value // instants
	NoWait   bool
}

// WaitForCQ is WAIT FOR CONTINUOUS QUERY.
type WaitForCQ struct {
	placeholders
	Name Name
}

// ExplainCQ is EXPLAIN CONTINUOUS QUERY.
type ExplainCQ struct {
	placeholders
	Name  Name
	From  Value // an instant
	Limit Value
}

// ShowCQs is SHOW CONTINUOUS QUERIES.
type ShowCQs struct{ placeholders }

// ShowCreateCQ is SHOW CREATE CONTINUOUS QUERY.
type ShowCreateCQ struct {
	placeholders
	Name Name
}

// Kill is KILL QUERY, TRANSACTION or COMPUTE. The ID of a query may yet turn out
// to be a connection's number, as in KILL QUERY ?.
type Kill struct {
	placeholders
	Kind   kill.Kind
	ID     Value
	NoWait bool
}

// KillConnection is MySQL's KILL [CONNECTION | QUERY] number.
type KillConnection struct {
	placeholders
	ID        Value
	QueryOnly bool
}

// SubmitJob is SUBMIT JOB. Its placeholders are those of Statement.
type SubmitJob struct {
	placeholders
	Statement string
}

// SetMaintenance is ALTER TABLE ... SET MAINTENANCE. An option that was left
// out is nil or empty.
type SetMaintenance struct {
	placeholders
	Table                Name
	Retention            *calendar.Duration // zero only for 'off'
	History, MinInterval *calendar.Duration
	TimeColumn           string
	TimeUnit             time.Duration // of an integer column
}

// MaintainTable is MAINTAIN TABLE.
type MaintainTable struct {
	placeholders
	Table    Name
	Activity string // COMPACT, EXPIRE, CLEANUP, ANALYZE or RETAIN; empty for all
	Before   Value  // the instant of RETAIN BEFORE
	NoWait   bool
}

// TableCommand is MySQL's CHECK, ANALYZE or OPTIMIZE TABLE.
type TableCommand struct {
	placeholders
	Verb   TableVerb
	Tables []Name
}

// TableVerb is the first word of a TableCommand, in lower case.
type TableVerb string

// The verbs.
const (
	Check    TableVerb = "check"
	Analyze  TableVerb = "analyze"
	Optimize TableVerb = "optimize"
)

// DropNode is DROP NODE.
type DropNode struct {
	placeholders
	ID Value
}

// Backup is BACKUP TO CLIENT.
type Backup struct{ placeholders }
