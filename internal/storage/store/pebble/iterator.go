package pebble

import (
	"context"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
)

// stepsPerCheck is how far a scan goes between two looks at its context.
const stepsPerCheck = 1024

type iterator struct {
	ctx      context.Context
	it       *pebble.Iterator // nil once closed
	steps    int              // left until the next check; zero sends Next down the slow path
	short    int              // steps left that jump over a row's old versions: hot rows have many, but it slows a long scan
	backward bool
	started  bool
	err      error
}

func (i *iterator) Next() bool {
	if i.steps == 0 {
		if !i.check() {
			return false
		}
		if !i.started {
			return i.first()
		}
	}
	i.steps--
	if i.backward {
		return i.it.Prev()
	}
	if i.short > 0 {
		i.short--
		return i.it.NextPrefix()
	}
	return i.it.Next()
}

func (i *iterator) first() bool {
	i.started = true
	if i.backward {
		return i.it.Last()
	}
	return i.it.First()
}

func (i *iterator) Seek(key []byte) bool {
	if !i.check() {
		return false
	}
	i.started = true
	if i.backward {
		return i.it.SeekLT(nilIfEmpty(key))
	}
	return i.it.SeekGE(nilIfEmpty(key))
}

// nilIfEmpty spells the least key as Pebble needs it: its race build reads the first byte of any other.
func nilIfEmpty(key []byte) []byte {
	if len(key) == 0 {
		return nil
	}
	return key
}

// check reports whether the scan may go on. An error is kept for good, as a
// seek would make Pebble forget it.
func (i *iterator) check() bool {
	if i.Err() == nil && i.ctx.Err() != nil {
		i.err = context.Cause(i.ctx)
	}
	if i.err != nil || i.it == nil {
		i.steps = 0
		return false
	}
	i.steps = stepsPerCheck
	return true
}

func (i *iterator) Key() []byte { return i.it.Key() }

func (i *iterator) Value() []byte {
	value, err := i.it.ValueAndErr()
	if err != nil {
		i.steps = 0 // Pebble keeps the error, and the next move reports it
	}
	return value
}

func (i *iterator) Err() error {
	if i.err == nil && i.it != nil {
		if err := i.it.Error(); err != nil {
			i.err = fmt.Errorf("scan: %w", translate(err))
		}
	}
	return i.err
}

func (i *iterator) Close() error {
	if i.it == nil {
		return nil
	}
	failed := i.Err() != nil
	err := i.it.Close()
	i.it, i.steps = nil, 0
	if err != nil && !failed {
		return fmt.Errorf("close a scan: %w", translate(err))
	}
	return nil
}
