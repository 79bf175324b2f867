package calendar

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// walkBuckets lists the buckets of window n one by one.
func walkBuckets(s Schedule, n int64) []Interval {
	var buckets []Interval
	execution := sum(Duration{}, n, s.Every)
	windowEnd := plainApply(s.Anchor, sum(execution, -1, s.EndOffset))
	for offset := sum(execution, -1, s.StartOffset); ; offset = sum(offset, 1, s.Step) {
		bucket := Interval{plainApply(s.Anchor, offset), plainApply(s.Anchor, sum(offset, 1, s.Width))}
		if !bucket.Start.Before(windowEnd) {
			return buckets
		}
		if bucket.End.After(windowEnd) {
			bucket.End = windowEnd
		}
		buckets = append(buckets, bucket)
	}
}

func requireSameInterval(t require.TestingT, want, got Interval) {
	requireSameInstant(t, want.Start, got.Start)
	requireSameInstant(t, want.End, got.End)
}

func TestBucketsEqualAWalk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := drawSchedule(t), rapid.Int64Range(-2, 30).Draw(t, "n")
		s.Width, s.Step = drawPeriod(t), drawPeriod(t)
		if s.Check(Limits{MaxBuckets: 500}) != nil {
			s.Width, s.Step = s.StartOffset, Duration{Days: 1}
		}
		buckets, want := must(s.Buckets(n)), walkBuckets(s, n)
		require.EqualValues(t, len(want), buckets.Len())
		require.LessOrEqual(t, buckets.Len(), s.MaxBuckets())

		near := rapid.SampledFrom(want).Draw(t, "bucket")
		at := rapid.SampledFrom([]time.Time{near.Start, near.Start.Add(-1), near.End, near.End.Add(-1)}).Draw(t, "at")
		from, to, err := buckets.Holding(at)
		require.NoError(t, err)
		require.True(t, 0 <= from && from <= to && to <= buckets.Len())
		for i, bucket := range want {
			k := int64(i)
			requireSameInterval(t, bucket, must(buckets.At(k)))
			require.Equal(t, !at.Before(bucket.Start) && at.Before(bucket.End), from <= k && k < to, "bucket %d", k)
		}
	})
}

func TestAWindowWithoutAWidthIsOneBucket(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSchedule(t)
		buckets := must(s.Buckets(rapid.Int64Range(-2, 30).Draw(t, "n")))
		require.EqualValues(t, 1, buckets.Len())
		require.EqualValues(t, 1, s.MaxBuckets())
		requireSameInterval(t, buckets.Window(), must(buckets.At(0)))
		_, err := buckets.At(1)
		require.ErrorContains(t, err, "no bucket 1")
	})
}

func TestGridEqualsAWalk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone, width := drawZone(t), drawPeriod(t)
		origin := drawInstant(t, zone)
		grid := must(NewGrid(width, zone, new(origin.UTC())))
		line := func(k int64) time.Time { return plainApply(origin, sum(Duration{}, k, width)) }
		for k := int64(-15); k < 15; k++ {
			want := Interval{line(k), line(k + 1)}
			for _, at := range []time.Time{want.Start, want.End.Add(-1)} {
				start, end, err := grid.Bucket(at)
				require.NoError(t, err)
				requireSameInterval(t, want, Interval{start, end})
			}
		}
	})
}

func TestGridLimits(t *testing.T) {
	_, err := NewGrid(Duration{}, time.UTC, nil)
	require.ErrorContains(t, err, "greater than zero")
	_, err = NewGrid(duration("1h"), time.UTC, new(time.Time{}.Add(-1)))
	require.ErrorIs(t, err, ErrOverflow)

	decades := must(NewGrid(duration("10y"), time.UTC, nil))
	start, _, err := decades.Bucket(instant("9999-12-31T23:59:59Z"))
	require.NoError(t, err)
	requireSameInstant(t, instant("9990-01-01T00:00:00Z"), start)
	_, _, err = decades.Bucket(instant("0005-01-01T00:00:00Z"))
	require.ErrorIs(t, err, ErrOverflow)
}
