package cq

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/store"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// INCREASE, RATE and TIME_WEIGHTED_AVG go by the last reading before a bucket, which may be long before it, or purged.
// So the last of each bucket is kept, for each series and measure. When one changes, the next bucket that has one is owed.

func (c *creation) checkSteps() error {
	switch q := c.q; {
	case !q.body.Steps:
		return nil
	case !q.hasLedger():
		return sqlerr.New(sqlerr.NotSupported, "INCREASE, RATE and TIME_WEIGHTED_AVG in a continuous query need capability %s on every node", LedgerCapability)
	case !q.tiles():
		return refuse("INCREASE, RATE and TIME_WEIGHTED_AVG count each reading in one bucket, so buckets must neither overlap nor leave gaps; leave out RANGE and the step of time()")
	}
	return nil
}

// inheritTails keeps those of each measure that a replaced query had for the same series, as their rows may be gone. Old may be nil.
func (q *query) inheritTails(old *query) {
	series, measures := q.body.Readings()
	var oldSeries, oldMeasures []string
	if old != nil && old.Tails != "" {
		oldSeries, oldMeasures = old.body.Readings()
	}
	if q.Tails = rand.Text(); oldMeasures != nil && slices.Equal(series, oldSeries) {
		q.Tails = old.Tails
	}
	q.Measures = make([]string, len(measures))
	for i, measure := range measures {
		q.Measures[i] = rand.Text()
		if at := slices.Index(oldMeasures, measure); at >= 0 && at < len(old.Measures) {
			q.Measures[i] = old.Measures[at]
		}
	}
}

// storedTail has its value as text, so that it outlasts a change of type.
type storedTail struct {
	At    int64  `json:"at"`
	Value string `json:"value"`
}

const tailRecord = "the last reading of a bucket"

func (q *query) tailsPrefix() []byte {
	return append([]byte{codec.PrefixQueries, tailsPrefix}, q.Tails...)
}

func (q *query) tailKey(series groupID, bucket int64) []byte {
	return binary.BigEndian.AppendUint64(append(q.tailsPrefix(), series[:]...), uint64(bucket)^1<<63)
}

func bucketOfTail(key []byte) int64 { return int64(binary.BigEndian.Uint64(key[len(key)-8:]) ^ 1<<63) }

// tails are those of one statement, whose buckets touch.
type tails struct {
	*writer
	span  wallclock.Span
	fresh map[groupID][]store.Op // in order of time
}

func (w *writer) tailsOf(buckets bucketList) *tails {
	return &tails{writer: w, span: wallclock.Span{Start: buckets[0].Start.UnixMicro(), End: buckets[len(buckets)-1].End.UnixMicro()}}
}

func (q *query) measureID(series []byte, measure int) groupID {
	return idOf(q.Measures[measure] + " " + string(series))
}

// nearestTail returns the first in a span of buckets, or the last. Its key is nil if there is none.
func (w *writer) nearestTail(series groupID, buckets wallclock.Span, direction store.Direction) (found store.Op, _ error) {
	err := w.scanPoints(store.Span{Start: w.tailKey(series, buckets.Start), End: w.tailKey(series, buckets.End)}, direction, func(key, encoded []byte) (bool, error) {
		found = store.Op{Key: bytes.Clone(key), Value: bytes.Clone(encoded)}
		return false, nil
	})
	return found, err
}

// Before implements function.Tails.
func (t *tails) Before(series []byte, measure int) (function.Reading, error) {
	last, err := t.nearestTail(t.measureID(series, measure), wallclock.Span{Start: math.MinInt64, End: t.span.Start}, store.Backward)
	if last.Key == nil || err != nil {
		return function.Reading{}, err
	}
	stored, err := store.DecodeRecord[storedTail](tailRecord, last.Value)
	value, _, parseErr := apd.NewFromString(stored.Value)
	return function.Reading{At: stored.At, Value: value}, cmp.Or(err, parseErr)
}

// Note implements function.Tails.
func (t *tails) Note(series []byte, measure int, bucket int64, last function.Reading) error {
	const size = 200
	if single, ok := last.Value.(float32); ok {
		last.Value = float64(single)
	}
	if t.fresh == nil {
		t.fresh = map[groupID][]store.Op{}
	}
	id := t.measureID(series, measure)
	encoded, err := store.EncodeRecord(storedTail{last.At, fmt.Sprint(last.Value)})
	t.fresh[id] = append(t.fresh[id], store.Op{Key: t.tailKey(id, bucket), Value: encoded})
	return cmp.Or(err, budget.Of(t.st.Context()).Reserve(size))
}

// store puts what has been noted in the place of what the buckets had.
func (t *tails) store() error {
	all, err := t.groupsUnder(t.tailsPrefix())
	all = slices.AppendSeq(all, maps.Keys(t.fresh))
	slices.SortFunc(all, groupID.compare)
	covered, coveredErr := t.coveredUntil()
	if err := cmp.Or(err, coveredErr); err != nil {
		return err
	}
	owed := map[int64]bool{}
	for _, series := range slices.Compact(all) {
		hasChanged, err := t.exchange(series)
		var next store.Op
		if hasChanged && err == nil {
			next, err = t.nearestTail(series, wallclock.Span{Start: t.span.End, End: math.MaxInt64}, store.Forward)
		}
		if err != nil {
			return err
		}
		if next.Key == nil {
			continue
		}
		if bucket := bucketOfTail(next.Key); bucket < covered.UnixMicro() && t.Repair != nil {
			owed[bucket] = true
		} else if bucket >= covered.UnixMicro() && t.Partial != nil {
			t.Partial.Position = 0
		}
	}
	for bucket := range owed {
		start := time.UnixMicro(bucket).UTC()
		t.owe(debt{Stamps: interval(start, justAfter(start)), Cause: changed, Since: cmp.Or(t.paying, &debt{}).Since})
	}
	return nil
}

// exchange reports whether the last of a series has changed.
func (t *tails) exchange(series groupID) (hasChanged bool, _ error) {
	old := map[string][]byte{}
	var was, is []byte
	err := t.scanPoints(store.Span{Start: t.tailKey(series, t.span.Start), End: t.tailKey(series, t.span.End)}, store.Forward, func(key, encoded []byte) (bool, error) {
		was = bytes.Clone(encoded)
		old[string(key)] = was
		return true, nil
	})
	for _, tail := range t.fresh[series] {
		if is = tail.Value; !bytes.Equal(is, old[string(tail.Key)]) {
			err = cmp.Or(err, t.st.Store().Put(tail.Key, is))
		}
		delete(old, string(tail.Key))
	}
	for key := range old {
		err = cmp.Or(err, t.st.Store().Delete([]byte(key)))
	}
	return !bytes.Equal(was, is), err
}

// firstTail returns the start of the first bucket that has one and may hold a time from some instant on, or latest.
func (w *writer) firstTail(from time.Time) (time.Time, error) {
	bucket, err := w.around(from)
	all, groupsErr := w.groupsUnder(w.tailsPrefix())
	first, err := latest, cmp.Or(err, groupsErr)
	for i := 0; i < len(all) && first.After(from) && err == nil; i++ {
		var next store.Op
		if next, err = w.nearestTail(all[i], wallclock.Span{Start: bucket.Start.UnixMicro(), End: math.MaxInt64}, store.Forward); next.Key != nil {
			first = earlier(first, later(from, time.UnixMicro(bucketOfTail(next.Key))))
		}
	}
	return first, err
}
