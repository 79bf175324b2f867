package importer

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	syntax "github.com/cqsql/cqsql/sql"

	"github.com/go-sql-driver/mysql"

	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// kind is how a column's values are read and written.
type kind int

const (
	text kind = iota
	exact
	float
	boolean // only while a new table is planned: it is stored as exact
	clock
	date
	local   // DATETIME
	instant // TIMESTAMP
)

func (k kind) isTime() bool   { return k >= date }
func (k kind) isNumber() bool { return k == exact || k == float }

func fitsTimestamp(unixSeconds int64) bool { return 1 <= unixSeconds && unixSeconds <= math.MaxInt32 }

// inUTC is the comment on a DATETIME that holds instants, because they are beyond a TIMESTAMP's range.
const inUTC = "UTC"

// column is a column of the table, existing or planned.
type column struct {
	name, sqlType string
	kind          kind
	scale         int // places of an exact number or of a second
	bits          int // of a float
	comment       string
	notNull       bool
	hasDefault    bool
	automatic     bool // AUTO_INCREMENT
	generated     bool
}

func (c *column) isRequired() bool { return c.notNull && !c.hasDefault && !c.automatic && !c.generated }

func (c *column) holdsUTC() bool       { return c.kind == local && c.comment == inUTC }
func (c *column) holdsWallClock() bool { return c.kind == local && c.comment != inUTC }

// table is where the rows go.
type table struct {
	exists  bool
	columns []*column
	key     []*column // the primary one
	time    *column   // which leads a new table's key or index
	keyNote string    // why a new table has no primary key
}

// column finds a column by its name in any case, or else by the letters and digits of its name.
func (t *table) column(name string) *column {
	for _, fold := range []func(string) string{strings.ToLower, bareName} {
		if at := slices.IndexFunc(t.columns, func(c *column) bool { return fold(c.name) == fold(name) }); at >= 0 && fold(name) != "" {
			return t.columns[at]
		}
	}
	return nil
}

func bareName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }), "")
}

func quoteAll(columns []*column) string {
	var names []string
	for _, c := range columns {
		names = append(names, syntax.QuoteName(c.name))
	}
	return strings.Join(names, ", ")
}

func (j *job) tableName() string {
	return syntax.QuoteName(j.Database) + "." + syntax.QuoteName(j.Table)
}

// definition returns the CREATE TABLE of a new table.
func (j *job) definition() string {
	var parts []string
	for _, c := range j.table.columns {
		part := syntax.QuoteName(c.name) + " " + c.sqlType
		if slices.Contains(j.table.key, c) {
			if c.kind == text {
				part += " COLLATE utf8mb4_0900_bin" // the series that the file tells apart stay apart
			}
			part += " NOT NULL"
		}
		if c.comment != "" {
			part += " COMMENT '" + c.comment + "'"
		}
		parts = append(parts, part)
	}
	if j.table.key != nil {
		parts = append(parts, "PRIMARY KEY ("+quoteAll(j.table.key)+")")
	}
	if t := j.table.time; t != nil && !slices.Contains(j.table.key, t) {
		parts = append(parts, "KEY `by_time` ("+syntax.QuoteName(t.name)+")")
	}
	return "CREATE TABLE " + j.tableName() + " (\n  " + strings.Join(parts, ",\n  ") + "\n)"
}

func hasCode(err error, codes ...sqlerr.Code) bool {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(codes, sqlerr.Code(refusal.Number))
}

// describeTable reads the table's columns, if it exists.
func (j *job) describeTable(ctx context.Context) error {
	rows, err := j.db.QueryContext(ctx, "SHOW FULL COLUMNS FROM "+j.tableName())
	if hasCode(err, sqlerr.NoSuchTable, sqlerr.UnknownDatabase) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("look at %s.%s: %w", j.Database, j.Table, err)
	}
	defer rows.Close()
	for j.table.exists = true; rows.Next(); {
		var c column
		var null, key, extra string
		var byDefault, unused sql.NullString
		if err := rows.Scan(&c.name, &c.sqlType, &unused, &null, &key, &byDefault, &extra, &unused, &c.comment); err != nil {
			return fmt.Errorf("read the table's columns: %w", err)
		}
		extra = strings.ToUpper(extra)
		c.notNull, c.hasDefault = null == "NO", byDefault.Valid
		c.automatic, c.generated = strings.Contains(extra, "AUTO_INCREMENT"), strings.Contains(extra, " GENERATED")
		c.readType()
		if j.table.columns = append(j.table.columns, &c); key == "PRI" {
			j.table.key = append(j.table.key, &c)
		}
	}
	return rows.Err()
}

var typeSpelling = regexp.MustCompile(`^(\w*)(?:\((?:\d+,)?(\d+)\))?`)

func (c *column) readType() {
	parts := typeSpelling.FindStringSubmatch(strings.ToLower(c.sqlType))
	places, _ := strconv.Atoi(parts[2]) // none is 0
	switch parts[1] {
	case "tinyint", "smallint", "mediumint", "int", "bigint", "bit", "year":
		c.kind = exact
	case "decimal":
		c.kind, c.scale = exact, places
	case "float":
		c.kind, c.bits = float, 32
	case "double":
		c.kind, c.bits = float, 64
	case "time":
		c.kind, c.scale = clock, places
	case "date":
		c.kind = date
	case "datetime":
		c.kind, c.scale = local, places
	case "timestamp":
		c.kind, c.scale = instant, places
	}
}

func (j *job) findLocalZone(ctx context.Context) error {
	if j.localZone = j.TimeZone; j.localZone != nil {
		return nil
	}
	var name string
	if err := j.db.QueryRowContext(ctx, "SELECT IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone)").Scan(&name); err != nil {
		return fmt.Errorf("ask for the server's time zone: %w", err)
	}
	j.localZone, _ = calendar.LoadZone(name) // a value that needs it will ask for --time-zone
	return nil
}
