package jobs

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestLaneIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newLane(2, 3, time.Second)
		var tickets []*ticket
		for range 2 + maxQueued {
			ticket, err := l.join("subject")
			require.NoError(t, err)
			tickets = append(tickets, ticket)
		}
		_, err := l.join("one more")
		require.ErrorIs(t, err, ErrQueueFull)

		admitted := func() (n int) {
			synctest.Wait()
			for _, ticket := range tickets {
				select {
				case <-ticket.admitted:
					n++
				default:
				}
			}
			return n
		}
		for _, want := range []int{2, 4, 5, 5} {
			require.Equal(t, want, admitted())
			time.Sleep(time.Second)
		}
		l.leave(tickets[0])
		require.Equal(t, 6, admitted())
	})
}
