package cq

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/cq/calendar"
)

func every(t *testing.T, period time.Duration) calendar.Schedule {
	t.Helper()
	s, err := calendar.NewSchedule(calendar.Definition{Every: &calendar.Duration{Fixed: period}}, calendar.Limits{})
	require.NoError(t, err)
	return s
}

func TestNextOccurrence(t *testing.T) {
	s := every(t, 10*time.Second)
	for _, c := range []struct {
		policy Policy
		now    time.Time
		want   int64
	}{
		{Blocked, time.Unix(1000, 0), 4},
		{Discard, time.Unix(30, 0), 4},
		{Discard, time.Unix(70, 0), 7}, // exactly on an occurrence, which is not skipped
		{Discard, time.Unix(70, 1), 8},
	} {
		next, err := c.policy.next(s, 3, c.now)
		require.NoError(t, err)
		require.Equal(t, c.want, next, "%v", c)
	}
}

func TestOutlook(t *testing.T) {
	q := &query{record: record{Policy: Blocked}, schedule: every(t, 10*time.Second), next: 3}
	for _, c := range []struct {
		now, complete int64
		due           int64
		waiting       bool
	}{{29, 99, 0, false}, {30, 99, 1, false}, {55, 99, 3, false}, {55, 40, 2, false}, {55, 29, 0, true}} {
		o, err := q.outlook(time.Unix(c.now, 0), time.Unix(c.complete, 0))
		require.NoError(t, err)
		require.Equal(t, c.due, o.due.count(), "%v", c)
		require.Equal(t, c.waiting, o.waiting, "%v", c)
	}
}

func TestTimeoutsRoundUpAndDouble(t *testing.T) {
	for period, want := range map[time.Duration]time.Duration{
		time.Nanosecond: time.Millisecond, 1001 * time.Microsecond: 2 * time.Millisecond, 7 * time.Millisecond: 7 * time.Millisecond, time.Second: time.Second,
	} {
		var s setback
		for range 3 {
			got, err := s.timeout(every(t, period), windows{5, 5})
			require.NoError(t, err)
			require.Equal(t, want, got)
			s, want = s.failed(errors.New("slow"), true, time.Time{}), 2*want
		}
	}
}

func TestBackoffStopsAtTwentySeconds(t *testing.T) {
	var s setback
	now := time.Unix(0, 0)
	for range 100 {
		s = s.failed(errors.New("broken"), false, now)
	}
	require.Equal(t, 20*time.Second, s.retryAt.Sub(now))
}
