package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cqsql/cqsql/internal/storage/store"
)

const maxLanes = 8

// snapshot is a REPEATABLE READ transaction, and others that share its view so as to read in parallel.
type snapshot struct {
	reader
	firstValue []byte // of Options.FirstKey
	free       chan *lane

	mu     sync.Mutex
	lanes  []*lane // nil once it is closed
	pinned bool
}

// lane is a connection in a transaction.
type lane struct {
	conn  *pgxpool.Conn
	share *share
}

func (l *lane) pg() *pgconn.PgConn { return l.conn.Conn().PgConn() }

// Snapshot implements store.Store.
func (s *Store) Snapshot(ctx context.Context) (store.Snapshot, error) {
	if err := s.enter(); err != nil {
		return nil, err
	}
	defer s.working.Done()
	sh, err := takePlace(ctx, s.statements, s.spares[store.NeedOf(ctx)], placeWait*s.Patience)
	if err != nil {
		return nil, err
	}
	snap := &snapshot{free: make(chan *lane, maxLanes)}
	snap.reader = reader{store: s, epoch: s.epoch.Load(), query: snap.query}
	// The first read fixes what the transaction sees. The savepoint lets it outlive a cancelled read.
	begin := func(conn *pgconn.PgConn) error {
		return send(ctx, conn, func(row [][]byte) { snap.firstValue = own(row[0]) },
			request{beginRead, nil}, request{getKey, [][]byte{notNull(s.FirstKey)}}, request{savepoint, nil})
	}
	err = snap.addLane(ctx, sh, begin)
	if errors.Is(err, store.ErrUnavailable) {
		sh.pool.Reset()
		err = snap.addLane(ctx, sh, begin)
	}
	if err != nil {
		<-sh.places
		return nil, err
	}
	return snap, nil
}

// addLane connects with a place that the caller has taken.
func (snap *snapshot) addLane(ctx context.Context, sh *share, begin func(*pgconn.PgConn) error) error {
	conn, err := sh.connect(ctx, snap.store.Patience)
	if err != nil {
		return explain(ctx, err)
	}
	l := &lane{conn, sh}
	if err := begin(l.pg()); err != nil {
		conn.Release()
		return explain(ctx, err)
	}
	snap.lanes = append(snap.lanes, l)
	snap.free <- l
	return nil
}

func (snap *snapshot) query(ctx context.Context, r request, each eachRow) error {
	return snap.use(ctx, func(conn *pgconn.PgConn) error { return send(ctx, conn, each, r) })
}

func (snap *snapshot) use(ctx context.Context, do func(*pgconn.PgConn) error) error {
	var l *lane
	select {
	case l = <-snap.free:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if l == nil {
		return errors.New("the snapshot is closed")
	}
	defer func() { snap.free <- l }()
	if l.pg().TxStatus() == 'E' {
		if err := l.pg().Exec(ctx, "ROLLBACK TO start").Close(); err != nil {
			return explain(ctx, err)
		}
	}
	return explain(ctx, do(l.pg()))
}

// Get implements store.Reader.
func (snap *snapshot) Get(ctx context.Context, key []byte) ([]byte, bool, error) {
	if bytes.Equal(key, snap.store.FirstKey) && ctx.Err() == nil {
		return bytes.Clone(snap.firstValue), snap.firstValue != nil, nil
	}
	return snap.reader.Get(ctx, key)
}

// Pin implements store.Pinner.
func (snap *snapshot) Pin(ctx context.Context) error {
	snap.mu.Lock()
	defer snap.mu.Unlock()
	if snap.pinned {
		return nil
	}
	sh, err := takePlace(ctx, snap.store.transactions, nil, snap.store.Patience)
	if err != nil {
		return err
	}
	<-snap.lanes[0].share.places
	snap.lanes[0].share, snap.pinned = sh, true
	return nil
}

// widen adds lanes, up to n, if there are places to spare. A pinned snapshot would keep them for too long.
func (snap *snapshot) widen(ctx context.Context, n int) error {
	snap.mu.Lock()
	defer snap.mu.Unlock()
	sh, n := snap.store.statements, min(n, maxLanes)
	if snap.pinned || len(snap.lanes) >= n {
		return nil
	}
	var name string
	err := snap.use(ctx, func(conn *pgconn.PgConn) error {
		// A subtransaction cannot export.
		results, err := conn.Exec(context.WithoutCancel(ctx), "RELEASE start; SELECT pg_export_snapshot(); SAVEPOINT start").ReadAll()
		if err == nil {
			name = strings.ReplaceAll(string(results[1].Rows[0][0]), "'", "''")
		}
		return err
	})
	begin := fmt.Sprintf("%s; SET TRANSACTION SNAPSHOT '%s'; SAVEPOINT start", statements[beginRead], name)
	for err == nil && len(snap.lanes) < n && len(sh.places) < cap(sh.places)/2 {
		if _, err := takePlace(ctx, sh, nil, 0); err != nil {
			break
		}
		if snap.addLane(ctx, sh, func(conn *pgconn.PgConn) error { return conn.Exec(ctx, begin).Close() }) != nil {
			<-sh.places
			break // the lanes that it has will do
		}
	}
	return err
}

// Close implements store.Snapshot. The caller does not wait for PostgreSQL.
func (snap *snapshot) Close() error {
	snap.mu.Lock()
	defer snap.mu.Unlock()
	lanes, s := snap.lanes, snap.store
	if snap.lanes = nil; lanes == nil {
		return nil
	}
	for range lanes {
		<-snap.free
	}
	close(snap.free)
	go func() {
		for _, l := range lanes {
			s.rollBack(l.pg())
			l.conn.Release()
			<-l.share.places
		}
	}()
	return nil
}
