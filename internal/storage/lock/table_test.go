package lock

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/cqsql/cqsql/kill"
)

// compatible is the matrix of InnoDB's manual.
var compatible = map[[2]Mode]bool{
	{IS, IS}: true, {IS, IX}: true, {IS, S}: true,
	{IX, IS}: true, {IX, IX}: true,
	{S, IS}: true, {S, S}: true,
}

func TestCompatibility(t *testing.T) {
	for held := range modeCount {
		for asked := range modeCount {
			table := NewTable()
			require.NoError(t, table.Acquire(t.Context(), ownerNamed("a"), Request{Mode: held}))
			err := table.Acquire(t.Context(), ownerNamed("b"), Request{Mode: asked, NoWait: true})
			require.Equal(t, compatible[[2]Mode{held, asked}], err == nil, "%s, then %s", held, asked)
		}
	}
}

func TestKeysTakeNoIntentions(t *testing.T) {
	err := NewTable().Acquire(t.Context(), ownerNamed("a"), Request{Key: []byte("k"), Mode: IX})
	require.ErrorContains(t, err, "cannot be locked in mode IX")
}

// referee knows who was granted what, and objects to a conflict.
type referee struct {
	mu   sync.Mutex
	held map[kill.ID][]Request
}

func (r *referee) granted(id kill.ID, req Request) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for other, requests := range r.held {
		for _, held := range requests {
			if other != id && clash(held, req) {
				return fmt.Errorf("%+v was granted beside %+v", req, held)
			}
		}
	}
	r.held[id] = append(r.held[id], req)
	return nil
}

func clash(a, b Request) bool {
	onObject := func(r Request) Mode {
		if r.Key != nil {
			return map[Mode]Mode{S: IS, X: IX}[r.Mode]
		}
		return r.Mode
	}
	sameKey := a.Key != nil && string(a.Key) == string(b.Key)
	return a.Object == b.Object &&
		(!compatible[[2]Mode{onObject(a), onObject(b)}] || sameKey && !compatible[[2]Mode{a.Mode, b.Mode}])
}

func (r *referee) released(id kill.ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.held, id)
}

func randomRequest(rng *rand.Rand) Request {
	req := Request{Object: Object{ID: rng.Uint64N(2)}, Mode: Mode(rng.IntN(4)), Timeout: time.Minute, NoWait: rng.IntN(10) == 0}
	if rng.IntN(8) > 0 {
		req.Key, req.Mode = []byte{byte(rng.IntN(5))}, S+Mode(rng.IntN(2))
	}
	return req
}

// A missed deadlock or a lost wake-up shows as ErrTimeout.
func TestRandomTransactionsNeverClashOrHang(t *testing.T) {
	t.Run("in bulk", func(t *testing.T) { runRandomTransactions(t, EscalateAfter) })
	t.Run("escalated", func(t *testing.T) { runRandomTransactions(t, 0) })
}

func TestEscalationKeepsOthersOutOfItsOwnRangeAlone(t *testing.T) {
	table := NewTable()
	table.escalateAfter = 10_000
	ask := func(who string, key uint32, mode Mode) error {
		return table.Acquire(t.Context(), ownerNamed(who), Request{Key: binary.BigEndian.AppendUint32(nil, key), Mode: mode, NoWait: true})
	}
	require.NoError(t, ask("b", 30_000, X))
	for key := range uint32(20_000) {
		require.NoError(t, ask("a", 2*key+1, X))
	}
	require.Empty(t, table.objects[0].bulk)
	require.ErrorIs(t, ask("a", 30_000, X), ErrWouldWait)
	for key := range uint32(20_000) {
		require.ErrorIs(t, ask("b", 2*key+1, S), ErrWouldWait)
	}
	require.NoError(t, ask("b", 40_001, X))
	table.Release(ownerNamed("a").ID)
	require.NoError(t, ask("b", 30_001, X))
}

func runRandomTransactions(t *testing.T, escalateAfter int64) {
	table, judge := NewTable(), referee{held: map[kill.ID][]Request{}}
	table.bulkAfter, table.escalateAfter = 1, escalateAfter
	var group errgroup.Group
	for client := range byte(12) {
		rng := rand.New(rand.NewPCG(1, uint64(client)))
		group.Go(func() (err error) {
			for i := 0; i < 1000 && err == nil; i++ {
				who := Owner{ID: kill.ID{client}, Priority: Priority(rng.IntN(3) - 1), Started: time.Now()}
				for n := rng.IntN(8); n > 0 && err == nil; n-- {
					req := randomRequest(rng)
					if err = table.Acquire(t.Context(), who, req); err == nil {
						err = judge.granted(who.ID, req)
					}
					runtime.Gosched()
				}
				judge.released(who.ID)
				table.Release(who.ID)
				if errors.Is(err, ErrDeadlock) || errors.Is(err, ErrWouldWait) {
					err = nil
				}
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	require.Empty(t, table.owners)
	require.Empty(t, table.objects)
}

func TestReleasedKeysAreForgottenWhileTheObjectLivesOn(t *testing.T) {
	table := NewTable()
	require.NoError(t, table.Acquire(t.Context(), ownerNamed("a"), Request{Mode: IS}))
	for key := range uint32(3 * table.bulkAfter) {
		require.NoError(t, table.Acquire(t.Context(), ownerNamed("b"), Request{Key: binary.BigEndian.AppendUint32(nil, key), Mode: X}))
	}
	require.Len(t, table.objects[0].keys, table.bulkAfter)
	table.Release(ownerNamed("b").ID)
	require.Empty(t, table.objects[0].keys)
	require.Empty(t, table.objects[0].bulk)
}

func BenchmarkKeyLocks(b *testing.B) {
	for _, keys := range []uint64{1, 1000, 5_000_000} {
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			table, who, key := NewTable(), ownerNamed("a"), make([]byte, 21)
			for b.Loop() {
				for i := range keys {
					binary.BigEndian.PutUint64(key, i)
					if err := table.Acquire(b.Context(), who, Request{Key: key, Mode: X}); err != nil {
						b.Fatal(err)
					}
				}
				table.Release(who.ID)
			}
		})
	}
}

func TestKeySetMatchesAMap(t *testing.T) {
	set, model, rng := new(keySet), map[uint64]modeSet{}, rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		key := hashKey(rng.Uint64N(50_000) * 0x9e3779b97f4a7c15)
		if set.get(key) != model[key] {
			t.Fatalf("key %x has modes %b, not %b", key, set.get(key), model[key])
		}
		model[key] = modeSet(rng.IntN(4)) << S
		set.set(key, model[key])
	}
}
