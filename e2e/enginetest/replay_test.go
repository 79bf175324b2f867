package enginetest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"

	"github.com/cqsql/cqsql/e2e/harness/peer"
	"github.com/cqsql/cqsql/e2e/harness/sqltest"
	"github.com/cqsql/cqsql/internal/sqlerr"
	syntax "github.com/cqsql/cqsql/sql"
)

// target is a server that scenarios are replayed on, one at a time.
type target struct {
	t       *testing.T
	address string
	isMySQL bool
	admin   *sqltest.Client // an account of its own, as a scenario may change root
	globals []string
}

// noAnswer is the error number of a statement that was not answered by the server.
const noAnswer sqlerr.Code = 2013

func newTarget(t *testing.T, address string, isMySQL bool) *target {
	t.Helper()
	sqltest.Dial(t, address, "root", "", "").Exec("CREATE USER keeper; GRANT ALL ON *.* TO keeper WITH GRANT OPTION")
	s := &target{t: t, address: address, isMySQL: isMySQL, admin: sqltest.Dial(t, address, "keeper", "", "")}
	s.globals = s.admin.Rows("SHOW GLOBAL VARIABLES")
	s.resetAccounts()
	return s
}

type connection struct {
	*sql.Conn
	pool     *sql.DB
	database string
}

// replay returns the answer to each step, and leaves the server empty.
func (s *target) replay(steps []*step) []answer {
	answers, connections := make([]answer, len(steps)), map[string]*connection{}
	for i, st := range steps {
		ctx, cancel := context.WithTimeout(s.t.Context(), sqltest.Patience)
		key := fmt.Sprint(st.session, st.user)
		var err error
		if connections[key] == nil {
			connections[key], err = s.connect(ctx, st.user)
		}
		if err == nil {
			answers[i], err = connections[key].run(ctx, st)
		}
		if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
			answers[i] = answer{number: sqlerr.Code(refusal.Number), message: refusal.Message}
		} else if err != nil {
			answers[i] = answer{number: noAnswer, message: err.Error()}
		}
		cancel()
	}
	for _, c := range connections {
		if c != nil {
			c.Close()
			c.pool.Close()
		}
	}
	s.reset(steps)
	return answers
}

func (s *target) connect(ctx context.Context, user string) (*connection, error) {
	pool := peer.Connect(s.address, user, "", "")
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	// One goroutine plays every session, so a lock that is waited for is never given up.
	_, err = conn.ExecContext(ctx, "SET innodb_lock_wait_timeout = 1, lock_wait_timeout = 1, NAMES utf8mb4 COLLATE utf8mb4_0900_bin")
	return &connection{Conn: conn, pool: pool}, err
}

func (c *connection) run(ctx context.Context, st *step) (answer, error) {
	if c.database != st.database { // the suite has set it directly
		if _, err := c.ExecContext(ctx, "USE "+syntax.QuoteName(st.database)); err == nil {
			c.database = st.database
		}
	}
	if c.database == st.database {
		c.database = st.databaseAfter
	}
	execute := func() (sql.Result, error) { return c.ExecContext(ctx, st.text) }
	query := func() (*sql.Rows, error) { return c.QueryContext(ctx, st.text) }
	if st.prepared {
		prepared, err := c.PrepareContext(ctx, st.text)
		if err != nil {
			return answer{}, err
		}
		defer prepared.Close()
		execute = func() (sql.Result, error) { return prepared.ExecContext(ctx, st.args...) }
		query = func() (*sql.Rows, error) { return prepared.QueryContext(ctx, st.args...) }
	}
	if st.want.isOK {
		return counts(execute())
	}
	return lastRows(query())
}

func counts(result sql.Result, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	a := answer{isOK: true}
	if a.affected, err = result.RowsAffected(); err == nil {
		a.insertID, err = result.LastInsertId()
	}
	return a, err
}

// lastRows reads every result, and keeps the last with columns: of a CALL, the engine gives only that.
func lastRows(rows *sql.Rows, err error) (a answer, _ error) {
	if err != nil {
		return a, err
	}
	defer rows.Close()
	for more := true; more; more = rows.NextResultSet() {
		columns, _ := rows.Columns() // Err has any error
		if len(columns) > 0 {
			a.rows = nil
		}
		for rows.Next() {
			row, cells := make([]string, len(columns)), make([]any, len(columns))
			for i := range row {
				cells[i] = (*cell)(&row[i])
			}
			if err := rows.Scan(cells...); err != nil {
				return a, err
			}
			if !strings.Contains(strings.Join(row, " "), "keeper") { // the suites know nothing of that account
				a.rows = append(a.rows, row)
			}
		}
	}
	return a, rows.Err()
}

type cell string

func (c *cell) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	if *c = null; text.Valid {
		*c = cell(text.String)
	}
	return err
}

var (
	changesAccounts      = regexp.MustCompile(`(?i)\b(user|role|grant|revoke)\b`)
	changesPasswordRules = regexp.MustCompile(`(?i)validate_password\.`)
	changesGlobals       = regexp.MustCompile(`(?i)\b(global|persist)`)
)

func (s *target) reset(steps []*step) {
	mentions := func(pattern *regexp.Regexp) bool {
		return slices.ContainsFunc(steps, func(st *step) bool { return pattern.MatchString(st.text) })
	}
	if mentions(changesGlobals) {
		for _, line := range s.admin.Rows("SHOW GLOBAL VARIABLES") {
			switch name, _, _ := strings.Cut(line, " | "); {
			case strings.HasPrefix(name, "validate_password.") && mentions(changesPasswordRules): // DEFAULT would be a rule too
				_, _ = s.admin.Try("SET @@global." + name + " = 0") // not all can be changed
			case !slices.Contains(s.globals, line):
				_, _ = s.admin.Try("SET GLOBAL " + name + " = DEFAULT") // some change by themselves, and cannot be set
			}
		}
	}
	if mentions(changesAccounts) {
		s.resetAccounts()
	}
	for _, database := range s.admin.Rows("SHOW DATABASES") {
		if !slices.Contains([]string{"information_schema", "mysql", "performance_schema", "sys"}, database) {
			s.checkIndexes(database)
			s.admin.Exec("SET foreign_key_checks = 0; DROP DATABASE " + syntax.QuoteName(database))
		}
	}
}

func (s *target) resetAccounts() {
	for _, account := range s.admin.Rows("SELECT user, host FROM mysql.user WHERE user <> 'keeper' AND user NOT LIKE 'mysql.%'") {
		user, host, _ := strings.Cut(account, " | ")
		s.admin.Exec("DROP USER " + syntax.QuoteString(user) + "@" + syntax.QuoteString(host))
	}
	s.admin.Exec("CREATE USER root@localhost; GRANT ALL ON *.* TO root@localhost WITH GRANT OPTION")
}

func (s *target) checkIndexes(database string) {
	if s.isMySQL {
		return
	}
	var tables []string
	for _, line := range s.admin.Rows("SHOW FULL TABLES FROM " + syntax.QuoteName(database)) {
		if table, isStored := strings.CutSuffix(line, " | BASE TABLE"); isStored {
			tables = append(tables, syntax.QuoteName(database)+"."+syntax.QuoteName(table))
		}
	}
	if len(tables) > 0 {
		for _, line := range s.admin.Rows("CHECK TABLE " + strings.Join(tables, ", ")) {
			assert.True(s.t, strings.HasSuffix(line, " | status | OK"), line)
		}
	}
}
