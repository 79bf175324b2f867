package postgres

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// statement names one of the statements that every connection has prepared.
type statement string

const (
	beginWrite   statement = "begin_write"
	expect       statement = "expect"
	putKeys      statement = "put"
	deleteKeys   statement = "delete"
	deleteSame   statement = "delete_same"
	deleteRange  statement = "delete_range"
	passFence    statement = "pass_fence"
	advanceFence statement = "advance_fence"
	commit       statement = "commit"
	rollback     statement = "rollback"
	beginRead    statement = "begin_read"
	savepoint    statement = "savepoint"
	getKey       statement = "get"
	getKeys      statement = "get_many"
	scanForward  statement = "scan_forward"
	scanBackward statement = "scan_backward"
	measureFront statement = "measure_front"
	sampleSize   statement = "sample_size"
	sampleKeys   statement = "sample_keys"
	readClock    statement = "clock"
	endStalled   statement = "end_stalled"
)

const (
	inSpan = " WHERE k >= $1 AND k < $2 "
	// A page comes as one row, which costs both sides less than many. An aggregate keeps the order of a subquery that is all its input.
	// A value longer than $4 comes as NULL, which bounds the page. Measuring a value does not read it.
	asArrays = "SELECT array_agg(k), array_agg(CASE WHEN length(v) <= $4::bigint THEN v END), max(length(v)) FROM (SELECT k, v FROM cqsql.kv"
	// sampledPercent comes to 300 pages.
	sampledPercent = "least(100, 100.0 * 300 * 8192 / greatest(pg_relation_size('cqsql.kv'), 1))"
	inSample       = " FROM cqsql.kv TABLESAMPLE SYSTEM (" + sampledPercent + ")" + inSpan
)

var statements = map[statement]string{
	beginWrite: "BEGIN ISOLATION LEVEL READ COMMITTED",
	expect:     "SELECT cqsql.expect($1, $2)",
	putKeys:    "INSERT INTO cqsql.kv SELECT unnest($1::bytea[]), unnest($2::bytea[]) ON CONFLICT (k) DO UPDATE SET v = excluded.v",
	deleteKeys: "DELETE FROM cqsql.kv WHERE k = ANY ($1)",
	// It waits for no row, so that no writer can deadlock with it.
	deleteSame: `DELETE FROM cqsql.kv WHERE ctid = ANY (ARRAY (SELECT (SELECT ctid FROM cqsql.kv WHERE k = key AND v = value FOR UPDATE SKIP LOCKED)
		FROM unnest($1::bytea[], $2::bytea[]) AS wanted (key, value)))`,
	deleteRange:  "DELETE FROM cqsql.kv" + inSpan,
	passFence:    "SELECT cqsql.pass_fence($1)",
	advanceFence: "SELECT cqsql.advance_fence($1)",
	commit:       "COMMIT",
	rollback:     "ROLLBACK",
	beginRead:    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
	savepoint:    "SAVEPOINT start",
	getKey:       "SELECT v FROM cqsql.kv WHERE k = $1",
	getKeys:      "SELECT (SELECT v FROM cqsql.kv WHERE k = wanted) FROM unnest($1::bytea[]) WITH ORDINALITY AS w (wanted, n) ORDER BY n",
	scanForward:  asArrays + inSpan + "ORDER BY k LIMIT $3) AS page",
	scanBackward: asArrays + inSpan + "ORDER BY k DESC LIMIT $3) AS page",
	measureFront: "SELECT count(*), coalesce(sum(n), 0) FROM (SELECT length(k) + length(v) AS n FROM cqsql.kv" + inSpan + "ORDER BY k LIMIT $3) AS front",
	sampleSize:   "SELECT (coalesce(sum(length(k) + length(v)), 0) * 100 / " + sampledPercent + ")::bigint" + inSample,
	sampleKeys:   "SELECT unnest(percentile_disc(ARRAY (SELECT i::float8 / $3::bigint FROM generate_series(1, $3::bigint - 1) AS i)) WITHIN GROUP (ORDER BY k))" + inSample,
	readClock:    "SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
	endStalled: `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND usename = current_user AND application_name = '` + applicationName + `'
		AND wait_event_type = 'Client' AND state_change < clock_timestamp() - $1::bigint * interval '1 ms'
		AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock')`,
}

func prepareAll(ctx context.Context, conn *pgconn.PgConn) error {
	pipeline := conn.StartPipeline(ctx)
	for name, text := range statements {
		pipeline.SendPrepare(string(name), text, nil)
	}
	if err := pipeline.Sync(); err != nil {
		return err
	}
	return pipeline.Close()
}

// request is a statement with its arguments, all in binary form. A nil argument is NULL.
type request struct {
	statement statement
	arguments [][]byte
}

var allBinary = []int16{pgtype.BinaryFormatCode}

// eachRow takes the rows of an answer. Their bytes last until it returns.
type eachRow func(row [][]byte)

// send runs requests in one round trip.
func send(ctx context.Context, conn *pgconn.PgConn, each eachRow, requests ...request) error {
	var batch pgconn.Batch
	for _, r := range requests {
		batch.ExecPrepared(string(r.statement), r.arguments, allBinary, allBinary)
	}
	answers := conn.ExecBatch(ctx, &batch)
	for answers.NextResult() {
		rows := answers.ResultReader()
		for each != nil && rows.NextRow() {
			each(rows.Values())
		}
		if _, err := rows.Close(); err != nil {
			break // answers has it too
		}
	}
	err := answers.Close()
	if wasUnreplicated(conn) {
		return errUnreplicated
	}
	return err
}

func bigint(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, min(n, math.MaxInt64)) }

func notNull(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}

// arrayHeader is the length of what comes before the elements of a bytea[], each of which follows its length.
const arrayHeader = 20

// array builds the binary form of a bytea[].
type array struct {
	bytes []byte
	count uint32
}

func (a *array) add(element []byte) {
	if a.count == 0 {
		// The dimensions, whether there are NULLs, the type, the length, and the first index.
		for _, word := range [...]uint32{1, 0, pgtype.ByteaOID, 0, 1} {
			a.bytes = binary.BigEndian.AppendUint32(a.bytes, word)
		}
	}
	a.count++
	a.bytes = append(binary.BigEndian.AppendUint32(a.bytes, uint32(len(element))), element...)
}

// take returns the array, which must not be empty, and starts a new one.
func (a *array) take() []byte {
	encoded := a.bytes
	binary.BigEndian.PutUint32(encoded[12:], a.count)
	*a = array{}
	return encoded
}
