package enginetest

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	suites "github.com/dolthub/go-mysql-server/enginetest"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cqsql/cqsql/exec/engineerr"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// answer is what a client gets for a statement.
type answer struct {
	rows               [][]string
	isOK               bool // it has counts and no rows
	affected, insertID int64
	number             sqlerr.Code // of an error
	message            string
}

// These cannot be mistaken for a value.
const (
	null     = "\x00NULL"
	anyValue = "\x00any"
)

func (a answer) String() string {
	switch {
	case a.number != 0:
		return fmt.Sprintf("error %d: %s", a.number, a.message)
	case a.isOK:
		return fmt.Sprintf("%d rows affected, insert id %d", a.affected, a.insertID)
	}
	return strings.ReplaceAll(fmt.Sprintf("%q", a.rows), `\x00`, "")
}

func expectedFailure(err error) answer {
	return answer{number: engineerr.Explain(err).Code, message: err.Error()}
}

// expectedRows writes values as the engine would send them.
func expectedRows(ctx *sql.Context, schema sql.Schema, rows []sql.Row) (a answer) {
	for _, row := range rows {
		if types.IsOkResult(row) {
			result := types.GetOkResult(row)
			return answer{isOK: true, affected: int64(result.RowsAffected), insertID: int64(result.InsertID)}
		}
		if len(row) == 0 {
			continue
		}
		texts := make([]string, len(row))
		for i, value := range row {
			if texts[i] = fmt.Sprint(value); value == nil {
				texts[i] = null
			} else if i < len(schema) {
				if sent, err := schema[i].Type.SQL(ctx, nil, value); err == nil {
					texts[i] = sent.ToString()
				}
			}
			if isOffTheClock(texts[i]) {
				texts[i] = anyValue
			}
		}
		a.rows = append(a.rows, texts)
	}
	return a
}

func isOffTheClock(text string) bool {
	day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	return err == nil && time.Since(day).Abs() < 48*time.Hour
}

// allowAnyWhere frees the values that the suite does not fix, such as a UUID.
func (a *answer) allowAnyWhere(expected []sql.Row) {
	for i, row := range expected[:min(len(expected), len(a.rows))] {
		for j, value := range row {
			if _, isOpen := value.(suites.CustomValueValidator); isOpen {
				a.rows[i][j] = anyValue
			}
		}
	}
}

// agrees compares as the suites do: in order only if the statement asks for one, and numbers by value.
func (a answer) agrees(got answer, statement string) bool {
	switch {
	case a.number != 0 || got.number != 0:
		return a.number == got.number || a.number == sqlerr.Unknown && got.number != 0 && got.number != sqlerr.Internal
	case a.isOK:
		return a.affected == got.affected && a.insertID == got.insertID
	case len(a.rows) != len(got.rows):
		return false
	}
	statement = strings.ToUpper(statement)
	sameRow := func(want, got []string) bool {
		if showsKeys.MatchString(statement) && len(want) > cardinality && len(got) > cardinality {
			want, got = slices.Delete(slices.Clone(want), cardinality, cardinality+1), slices.Delete(slices.Clone(got), cardinality, cardinality+1)
		}
		return slices.EqualFunc(want, got, func(want, got string) bool {
			return sameValue(want, got) || strings.HasPrefix(statement, "SHOW ") && moment.MatchString(want) && moment.MatchString(got)
		})
	}
	if strings.Contains(statement, "ORDER BY ") {
		return slices.EqualFunc(a.rows, got.rows, sameRow)
	}
	left := slices.Clone(got.rows)
	for _, row := range a.rows {
		at := slices.IndexFunc(left, func(other []string) bool { return sameRow(row, other) })
		if at < 0 {
			return false
		}
		left = slices.Delete(left, at, at+1)
	}
	return true
}

// cardinality is the column of SHOW KEYS that both servers estimate in the background, at a time of their own.
const cardinality = 6

var (
	showsKeys    = regexp.MustCompile(`^SHOW (KEYS|INDEX|INDEXES) `)
	moment       = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`)
	withFraction = regexp.MustCompile(`^(.*\d:\d\d:\d\d)(?:\.0*|(\.\d*[1-9])0*)$`)
)

func sameValue(want, got string) bool {
	if want == got || want == anyValue {
		return true
	}
	x, errX := strconv.ParseFloat(want, 64)
	y, errY := strconv.ParseFloat(got, 64)
	if errX == nil && errY == nil {
		const lastDigits = 1e-14
		return strings.ContainsAny(want+got, ".e") && math.Abs(x-y) <= lastDigits*math.Abs(x)
	}
	return canonical(want) == canonical(got)
}

// canonical drops what a suite never sees: the layout of JSON, and the zeros that end a fraction of a second.
func canonical(text string) string {
	var document any
	if (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")) && json.Unmarshal([]byte(text), &document) == nil {
		return fmt.Sprintf("%#v", document)
	}
	return withFraction.ReplaceAllString(text, "$1$2")
}
