package cq

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/cqsql/cqsql/catalog/schema"
	"github.com/cqsql/cqsql/cq/calendar"
	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/storage/store"
	syntax "github.com/cqsql/cqsql/sql"
)

// FILL keeps each group's points, in order of time. The target cannot tell a row that was made up from
// one that was not, and the source may be long gone, or too much to read for each run.

type groupID [16]byte

func idOf(group string) groupID {
	sum := sha256.Sum256([]byte(group))
	return groupID(sum[:])
}

func (g groupID) compare(other groupID) int { return bytes.Compare(g[:], other[:]) }

// storedPoint has values as text, so that they outlast a change of their columns' types.
type storedPoint struct {
	Values  map[schema.ColumnID][]byte `json:"values"` // those that are not NULL
	Removed bool                       `json:"removed,omitempty"`
}

const pointRecord = "a value that FILL goes by"

// maxLook is how many points on each side are looked through for a value that is not NULL.
const maxLook = 1000

func (q *query) groupPrefix(group groupID) []byte { return append(pointsOf(q.Points), group[:]...) }

func (q *query) pointKey(group groupID, at time.Time) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(q.groupPrefix(group), uint64(at.Unix())^1<<63), uint32(at.Nanosecond()))
}

func timeInKey(key []byte) time.Time {
	key = key[len(key)-12:]
	return time.Unix(int64(binary.BigEndian.Uint64(key)^1<<63), int64(binary.BigEndian.Uint32(key[8:])))
}

func (w *writer) encodePoint(p point) ([]byte, error) {
	stored := storedPoint{Values: map[schema.ColumnID][]byte{}, Removed: p.removed}
	for i, c := range w.target.columns {
		if i > 0 && p.row[i] != nil {
			text, err := c.SQL.SQL(w.st.Context(), nil, p.row[i])
			if err != nil {
				return nil, err
			}
			stored.Values[c.id] = append([]byte{}, text.Raw()...)
		}
	}
	return store.EncodeRecord(stored)
}

func (w *writer) decodePoint(key, encoded []byte) (point, error) {
	stored, err := store.DecodeRecord[storedPoint](pointRecord, encoded)
	p := point{timeInKey(key), make(sql.Row, len(w.target.columns)), stored.Removed}
	p.row[0] = w.Target.Time.Value(w.Target.Time.From(p.at), w.target.zone)
	for i := 1; i < len(p.row) && err == nil; i++ {
		if text, ok := stored.Values[w.target.columns[i].id]; ok {
			p.row[i], err = w.target.hold(w.st.Context(), i, string(text))
		}
	}
	return p, cmp.Or(err, budget.Of(w.st.Context()).Reserve(budget.RowSize(p.row)))
}

// scanPoints visits the points of a span for as long as visit asks for more.
func (w *writer) scanPoints(span store.Span, direction store.Direction, visit func(key, encoded []byte) (more bool, err error)) error {
	entries := w.reader.Scan(w.st.Context(), span, direction)
	var err error
	for more := true; more && err == nil && entries.Next(); {
		more, err = visit(entries.Key(), entries.Value())
	}
	return errors.Join(err, entries.Err(), entries.Close())
}

// groupsUnder costs a seek for each.
func (w *writer) groupsUnder(prefix []byte) (all []groupID, err error) {
	entries := w.reader.Scan(w.st.Context(), store.PrefixSpan(prefix), store.Forward)
	for more := entries.Next(); more; more = entries.Seek(store.PrefixEnd(slices.Concat(prefix, all[len(all)-1][:]))) {
		all = append(all, groupID(entries.Key()[len(prefix):]))
	}
	return all, errors.Join(entries.Err(), entries.Close())
}

// side returns the span of a group's points before t, or from t on.
func (w *writer) side(group groupID, t time.Time, direction store.Direction) store.Span {
	span := store.PrefixSpan(w.groupPrefix(group))
	if direction == store.Backward {
		span.End = w.pointKey(group, t)
	} else {
		span.Start = w.pointKey(group, t)
	}
	return span
}

// nearest returns the points on one side of t, the nearest first, up to where each column has had a value.
func (w *writer) nearest(group groupID, t time.Time, direction store.Direction) (points []point, complete bool, err error) {
	var lacking []int
	for i, c := range w.target.columns {
		if i > 0 && !c.isKey && w.body.Fill.Kind != syntax.FillConstant {
			lacking = append(lacking, i)
		}
	}
	err = w.scanPoints(w.side(group, t, direction), direction, func(key, encoded []byte) (bool, error) {
		p, err := w.decodePoint(key, encoded)
		points, lacking = append(points, p), slices.DeleteFunc(lacking, func(i int) bool { return p.row[i] != nil })
		complete = len(lacking) == 0 || len(points) == maxLook
		return !complete, err
	})
	return points, complete, err
}

// trade stores the fresh points of some buckets, unless those are nil, and returns for each group all that their FILL goes by.
func (w *writer) trade(buckets bucketList, fresh map[groupID][]point, owed *debt) (map[groupID][]point, error) {
	stored, err := w.groupsUnder(pointsOf(w.Points))
	if err != nil {
		return nil, err
	}
	t := trader{writer: w, buckets: buckets, replaces: fresh != nil}
	t.stamps = interval(buckets[0].Start, justAfter(buckets[len(buckets)-1].Start))
	all := map[groupID][]point{}
	for _, group := range slices.Concat(stored, slices.Collect(maps.Keys(fresh))) {
		if _, done := all[group]; !done {
			if all[group], err = t.trade(group, fresh[group]); err != nil {
				return nil, err
			}
		}
	}
	covered, err := w.coveredUntil()
	var debts []debt
	for _, stamps := range (stretches{}).with(t.refills...) {
		stamps.End = earlier(stamps.End, covered.UTC())
		debts = append(debts, debt{Stamps: stamps, Cause: refill, Since: cmp.Or(owed, &debt{}).Since})
	}
	w.owe(debts...)
	return all, err
}

type trader struct {
	*writer
	buckets  bucketList
	stamps   calendar.Interval
	replaces bool
	refills  []calendar.Interval // buckets outside these that went by a point which has changed
}

func (t *trader) trade(group groupID, fresh []point) ([]point, error) {
	inside, hasChanged, err := t.exchange(group, fresh)
	if err != nil {
		return nil, err
	}
	isLinear, hasGaps := t.body.Fill.Kind == syntax.FillLinear, len(fresh) < len(t.buckets)
	var before, after []point
	if hasGaps || hasChanged && isLinear {
		if before, _, err = t.nearest(group, t.stamps.Start, store.Backward); err != nil {
			return nil, err
		}
		slices.Reverse(before)
	}
	var bounded bool
	if hasChanged || hasGaps && isLinear {
		after, bounded, err = t.nearest(group, t.stamps.End, store.Forward)
	}
	if hasChanged && isLinear {
		t.refillBetween(before, t.stamps.Start)
	}
	if hasChanged {
		last := point{at: t.buckets[len(t.buckets)-1].Start}
		if bounded {
			t.refillBetween(slices.Concat([]point{last}, after[:len(after)-1]), after[len(after)-1].at)
		} else {
			t.refillBetween(slices.Concat([]point{last}, after), latest)
		}
	}
	return slices.Concat(before, inside, after), err
}

// refillBetween owes the empty buckets that each point lends rows to, before the next one or the end.
func (t *trader) refillBetween(points []point, end time.Time) {
	for i, p := range points {
		next := end
		if i+1 < len(points) {
			next = points[i+1].at
		}
		if following, err := t.shift(p.at, t.schedule.Step, 1); !t.tiles() || err != nil || following.Before(next) {
			t.refills = append(t.refills, interval(justAfter(p.at), earlier(next, justAfter(t.fillsUntil(p.at)))))
		}
	}
}

// exchange returns a group's points from the first bucket to the last.
func (t *trader) exchange(group groupID, fresh []point) (inside []point, hasChanged bool, err error) {
	old := map[string][]byte{}
	span := store.Span{Start: t.pointKey(group, t.stamps.Start), End: t.pointKey(group, t.stamps.End)}
	err = t.scanPoints(span, store.Forward, func(key, encoded []byte) (bool, error) {
		_, isOurs := slices.BinarySearchFunc(t.buckets, timeInKey(key), func(b calendar.Interval, at time.Time) int { return b.Start.Compare(at) })
		if isOurs && t.replaces {
			old[string(key)] = bytes.Clone(encoded)
			return true, nil
		}
		p, err := t.decodePoint(key, encoded)
		inside = append(inside, p)
		return true, err
	})
	for i := 0; i < len(fresh) && err == nil; i++ {
		var encoded []byte
		key := t.pointKey(group, fresh[i].at)
		if encoded, err = t.encodePoint(fresh[i]); err == nil && !bytes.Equal(encoded, old[string(key)]) {
			hasChanged, err = true, t.st.Store().Put(key, encoded)
		}
		delete(old, string(key))
	}
	for key := range old {
		hasChanged, err = true, errors.Join(err, t.st.Store().Delete([]byte(key)))
	}
	inside = append(inside, fresh...)
	slices.SortFunc(inside, byTime)
	return inside, hasChanged, err
}

// firstFilled returns the first time, not before from, at which FILL has a point or may give a row, or latest.
func (w *writer) firstFilled(from time.Time) (time.Time, error) {
	first := latest
	all, err := w.groupsUnder(pointsOf(w.Points))
	for i := 0; i < len(all) && first.After(from) && err == nil; i++ {
		for _, direction := range []store.Direction{store.Backward, store.Forward} {
			err = errors.Join(err, w.scanPoints(w.side(all[i], from, direction), direction, func(key, _ []byte) (bool, error) {
				if at := timeInKey(key); !w.fillsUntil(at).Before(from) {
					first = earlier(first, later(at, from))
				}
				return false, nil
			}))
		}
	}
	return first, err
}
