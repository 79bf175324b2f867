package datafile

import (
	"bytes"
	"context"
	"time"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// cell reads a field as its column stores it, or reports false if it must go the way of a value, which says what is wrong.
func (f *fieldValue) cell(ctx context.Context, text []byte, zone *wallclock.Zone) (codec.Cell, bool) {
	if cell, ok := f.stored.PlainCell(text); ok {
		return cell, true
	}
	if class := f.stored.Class; class != coltype.Local && class != coltype.Instant {
		return f.slowCell(ctx, text, zone)
	}
	if len(text) > 0 && bytes.Equal(text, f.day.last) {
		return f.day.cell, true
	}
	cell, ok := f.timeCell(ctx, text, zone)
	if ok {
		f.day.last, f.day.cell = append(f.day.last[:0], text...), cell
	}
	return cell, ok
}

func (f *fieldValue) slowCell(ctx context.Context, text []byte, zone *wallclock.Zone) (codec.Cell, bool) {
	value, err := f.parse(ctx, text)
	if err != nil {
		return codec.Cell{}, false
	}
	cell, err := f.stored.Cell(ctx, value, zone)
	return cell, err == nil
}

// day is what is known of the date that a column's times are on. The next record mostly has the same.
type day struct {
	last     []byte // the last field
	cell     codec.Cell
	isKnown  bool // whether it is steady
	isSteady bool // it has 24 hours
	start    uint64
}

func (f *fieldValue) timeCell(ctx context.Context, text []byte, zone *wallclock.Zone) (codec.Cell, bool) {
	const dateLen, lastSecond = len(time.DateOnly), 24*time.Hour - time.Second
	d := &f.day
	if len(text) != len(time.DateTime) || !bytes.HasPrefix(d.last, text[:dateLen+1]) {
		d.isKnown = false
		return f.slowCell(ctx, text, zone)
	}
	if !d.isKnown {
		first, hasFirst := f.slowCell(ctx, append(text[:dateLen+1:dateLen+1], "00:00:00"...), zone)
		last, hasLast := f.slowCell(ctx, append(text[:dateLen+1:dateLen+1], "23:59:59"...), zone)
		d.isKnown, d.isSteady, d.start = true, hasFirst && hasLast && last.Bits-first.Bits == uint64(lastSecond.Microseconds()), first.Bits
	}
	seconds, isPlain := uint64(0), d.isSteady && text[13] == ':' && text[16] == ':'
	for i, limit := range [...]byte{24, 60, 60} {
		tens, ones := text[dateLen+1+3*i]-'0', text[dateLen+2+3*i]-'0'
		seconds, isPlain = 60*seconds+uint64(10*tens+ones), isPlain && tens <= 9 && ones <= 9 && 10*tens+ones < limit
	}
	if !isPlain {
		return f.slowCell(ctx, text, zone)
	}
	return codec.Cell{Bits: d.start + seconds*1e6}, true
}
