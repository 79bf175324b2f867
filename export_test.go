package cqsql

import (
	"context"
	"time"

	"github.com/cqsql/cqsql/internal/storage/store"
)

// OpenOn opens an engine in UTC on a store, which it then owns, and with a clock.
func OpenOn(ctx context.Context, config Config, s store.Store, now func() time.Time) (*Engine, error) {
	config.DataDir, config.now = "unused", now
	if err := config.complete(); err != nil {
		return nil, err
	}
	return openOn(ctx, config, time.UTC, s)
}

// WithZoneRules has a node declare another version of the rules than its own.
func (c Config) WithZoneRules(version string) Config {
	c.zoneRules = version
	return c
}
