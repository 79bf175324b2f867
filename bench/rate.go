package main

import (
	"context"
	"database/sql"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// rate returns how often each second six clients, spread over the pools, run a prepared statement.
func rate(ctx context.Context, pools []*sql.DB, statement string, arguments func() []any) (float64, error) {
	const clients, warmUp, span = 6, time.Second, 5 * time.Second
	var group errgroup.Group
	var count atomic.Int64
	start := time.Now().Add(warmUp)
	for client := range clients {
		group.Go(func() error {
			prepared, err := pools[client%len(pools)].PrepareContext(ctx, statement)
			if err != nil {
				return err
			}
			defer prepared.Close()
			for ctx.Err() == nil && time.Since(start) < span {
				// Watching a context would cost the client more than some servers take.
				if _, err := prepared.ExecContext(context.Background(), arguments()...); err != nil {
					return err
				}
				if time.Since(start) > 0 {
					count.Add(1)
				}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return float64(count.Load()) / span.Seconds(), err
}
