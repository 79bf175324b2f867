package budget

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

const mib = 1 << 20

func TestSendersThatEachNeedMoreThanTheShareAllFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(100 * mib)
		intake := pool.NewIntake()
		var senders sync.WaitGroup
		for range 60 {
			senders.Go(func() {
				s := intake.NewSender()
				for range 30 {
					assert.NoError(t, s.Reserve(t.Context(), mib))
					time.Sleep(100 * time.Millisecond)
				}
				assert.LessOrEqual(t, pool.Used(), int64(43*mib))
				s.Release(s.used)
			})
		}
		senders.Wait()
		require.Zero(t, pool.Used())
	})
}

func TestASenderWaitsForAStuckOneOnlySoLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		intake := NewPool(100 * mib).NewIntake()
		stuck, other := intake.NewSender(), intake.NewSender()
		require.True(t, sqlerr.Is(other.Reserve(t.Context(), 101*mib), sqlerr.MemoryLimit))
		require.NoError(t, stuck.Reserve(t.Context(), 30*mib), "one that was refused keeps no turn")
		began := time.Now()
		require.True(t, sqlerr.Is(other.Reserve(t.Context(), mib), sqlerr.MemoryLimit))
		require.Equal(t, intakePatience, time.Since(began))
		stuck.Release(30 * mib)
		require.NoError(t, other.Reserve(t.Context(), 30*mib))
	})
}
