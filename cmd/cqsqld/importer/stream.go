package importer

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	syntax "github.com/cqsql/cqsql/sql"

	"github.com/go-sql-driver/mysql"

	"github.com/cqsql/cqsql/cmd/cqsqld/importer/sheet"
	"github.com/cqsql/cqsql/internal/sqlerr"
)

// stream is the text of a file for LOAD DATA, with one line for each row.
type stream struct {
	*converter
	source         *source
	rows           *sheet.Rows
	buffer, unread []byte
	sent, until    int64 // rows that have been converted, and at which the statement's text ends
	err            error
}

func (j *job) newStream(ctx context.Context, s *source) *stream {
	return &stream{converter: j.newConverter(s, s.loaded()), source: s, rows: s.Rows(ctx)}
}

// fill converts some more of the rows before until.
func (s *stream) fill(until int64) (err error) {
	const enough = 64 << 10
	for s.buffer = s.buffer[:0]; s.sent < until && len(s.buffer) < enough; s.sent++ {
		if !s.rows.Next() {
			return cmp.Or(s.rows.Err(), s.source.ErrorAt(0, "", errors.New("the file has changed while it was read")))
		}
		if s.buffer, err = s.appendRow(s.buffer, s.rows.Row); err != nil {
			return err
		}
	}
	s.unread = s.buffer
	return nil
}

func (s *stream) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		if s.err = s.fill(s.until); s.err != nil || len(s.unread) == 0 {
			return 0, cmp.Or(s.err, io.EOF)
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// send loads the next rows.
func (s *stream) send(ctx context.Context, tx *sql.Tx, rows int64) error {
	before, handler := s.sent, rand.Text()
	s.until = before + rows
	mysql.RegisterReaderHandler(handler, func() io.Reader { return s })
	defer mysql.DeregisterReaderHandler(handler)
	result, err := tx.ExecContext(ctx, s.statement(handler))
	if s.err != nil {
		return s.err
	}
	if err != nil {
		return s.locate(ctx, err, before)
	}
	stored, err := result.RowsAffected() // a replaced row counts twice
	s.replaced += max(0, stored-rows)
	if err != nil || stored < rows && !s.Replace { // MySQL skips what it cannot store
		return s.source.ErrorAt(0, "", cmp.Or(err, fmt.Errorf("the server stored only %d of %s", stored, count(rows, "row"))))
	}
	return nil
}

func (s *stream) statement(handler string) string {
	var targets, assignments []string
	for i, f := range s.fields {
		target := syntax.QuoteName(f.column.name)
		if strings.HasPrefix(f.column.sqlType, "bit") { // which would take the bytes of the digits
			variable := fmt.Sprintf("@bits%d", i)
			target, assignments = variable, append(assignments, target+" = CAST("+variable+" AS UNSIGNED)")
		}
		targets = append(targets, target)
	}
	verb, set := "", ""
	if s.Replace {
		verb = "REPLACE "
	}
	if assignments != nil {
		set = " SET " + strings.Join(assignments, ", ")
	}
	return fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' %sINTO TABLE %s CHARACTER SET utf8mb4 (%s)%s",
		handler, verb, s.tableName(), strings.Join(targets, ", "), set)
}

var lineOfStream = regexp.MustCompile(`(?s)^Line (\d+): (.*)`)

// locate gives the server's refusal of a row that row's line in the file.
func (s *stream) locate(ctx context.Context, err error, rowsBefore int64) error {
	line := 0
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		if parts := lineOfStream.FindStringSubmatch(refusal.Message); parts != nil {
			row, _ := strconv.ParseInt(parts[1], 10, 64) // they are digits
			rows := s.source.Rows(ctx)
			for row += rowsBefore; row > 0 && rows.Next(); row-- {
				line = rows.Line
			}
			refusal.Message = parts[2]
		}
	}
	if hasCode(err, sqlerr.DuplicateKey) {
		err = fmt.Errorf("%w\nThe table or an earlier line has that key already; --replace lets the later row take its place", err)
	}
	return s.source.ErrorAt(line, "", err)
}
