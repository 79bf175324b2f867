package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// share is the connections that one kind of work may use, so that no kind starves another.
type share struct {
	purpose string
	pool    *pgxpool.Pool
	places  chan struct{} // a token for each connection in use
}

func (sh *share) exhausted() error {
	return fmt.Errorf("%w: all %d connections to PostgreSQL for %s are in use", store.ErrExhausted, cap(sh.places), sh.purpose)
}

type pools struct {
	spares                                 map[store.Need]*share
	statements, transactions               *share // snapshots, which can change share and so have one pool
	glimpses, commits, essential, watchdog *share

	all     []*pgxpool.Pool
	sockets sync.Map // net.Conn by *pgx.Conn
}

func (p *pools) open(ctx context.Context, config *pgxpool.Config, patience time.Duration) (err error) {
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, 2*patience)
		defer cancel()
		if err := prepareAll(ctx, conn.PgConn()); err != nil {
			return err
		}
		p.sockets.Store(conn, conn.PgConn().Conn())
		return nil
	}
	config.BeforeClose = func(conn *pgx.Conn) { p.sockets.Delete(conn) }
	// Those that are kept open stay ours when others use up PostgreSQL's max_connections.
	newPool := func(most, kept int32) *pgxpool.Pool {
		own := config.Copy()
		own.MaxConns, own.MinConns = most, kept
		pool, failure := pgxpool.NewWithConfig(ctx, own)
		if err = errors.Join(err, failure); failure == nil {
			p.all = append(p.all, pool)
		}
		return pool
	}
	newShare := func(purpose string, pool *pgxpool.Pool, places int32) *share {
		return &share{purpose, pool, make(chan struct{}, places)}
	}
	const few = 8
	n := config.MaxConns
	snapshots := newPool(2*n+3*few, 1)
	p.statements = newShare("statements (pool_max_conns in --store)", snapshots, n)
	p.transactions = newShare("open transactions (pool_max_conns in --store)", snapshots, n)
	p.spares = map[store.Need]*share{store.Reading: newShare("plain reads", snapshots, few), store.Urgent: newShare("urgent statements", snapshots, 2*few)}
	p.glimpses = newShare("single reads", newPool(few, 1), few)
	p.commits = newShare("commits", newPool(few, 1), few)
	p.essential = newShare("leases and the fence", newPool(4, 2), 4)
	p.watchdog = newShare("the watchdog", newPool(1, 1), 1)
	return err
}

func (p *pools) closePools() {
	for _, pool := range p.all {
		pool.Close()
	}
}

// cutAll breaks every connection, which fails the calls that wait on them.
func (p *pools) cutAll() {
	for _, socket := range p.sockets.Range {
		_ = socket.(net.Conn).Close()
	}
}

// connect returns a connection for a caller that has a place.
func (sh *share) connect(ctx context.Context, patience time.Duration) (*pgxpool.Conn, error) {
	for start := time.Now(); ; {
		conn, err := sh.pool.Acquire(ctx)
		if codeOf(err) != tooManyConnections || time.Since(start) > patience {
			return conn, err
		}
		select { // for one of ours to come free
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}

// takePlace waits for a place in a share or, unless that is nil, in its spare, and says where it got one.
func takePlace(ctx context.Context, sh, spare *share, patience time.Duration) (*share, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	select {
	case sh.places <- struct{}{}:
		return sh, nil
	default:
	}
	var sparePlaces chan struct{}
	if spare != nil {
		sparePlaces = spare.places
	}
	select {
	case sh.places <- struct{}{}:
		return sh, nil
	case sparePlaces <- struct{}{}:
		return spare, nil
	case <-time.After(patience):
		return nil, sh.exhausted()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// placeWait is how many times its patience a call waits for a place: a queue is no sign of a fault.
const placeWait = 4

// with lends a connection to use.
func (s *Store) with(ctx context.Context, sh *share, use func(*pgxpool.Conn) error) error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.working.Done()
	if _, err := takePlace(ctx, sh, nil, placeWait*s.Patience); err != nil {
		return err
	}
	defer func() { <-sh.places }()
	conn, err := sh.connect(ctx, s.Patience)
	if err != nil {
		return explain(ctx, err)
	}
	defer conn.Release()
	err = use(conn)
	if err != nil && ctx.Err() == nil && conn.Conn().IsClosed() {
		sh.pool.Reset() // the others are as likely to be dead
	}
	return explain(ctx, err)
}

// once runs a request that can safely be repeated, in a transaction of its own.
func (s *Store) once(ctx context.Context, sh *share, r request, each eachRow) error {
	answered := false
	run := func(c *pgxpool.Conn) error {
		return send(ctx, c.Conn().PgConn(), func(row [][]byte) {
			if answered = true; each != nil {
				each(row)
			}
		}, r)
	}
	err := s.with(ctx, sh, run)
	if errors.Is(err, store.ErrUnavailable) && !answered {
		return s.with(ctx, sh, run) // the connection may have died while it was idle
	}
	return err
}
