package cluster

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/internal/sqlerr"
	"github.com/cqsql/cqsql/internal/storage/lock"
	"github.com/cqsql/cqsql/internal/storage/store"
)

// linked returns the two ends of a link, of which the second serves.
func linked(t *testing.T, handle handler) (caller, server *link) {
	near, far := net.Pipe()
	caller, server = newLink(t.Context(), near, near, time.Minute), newLink(t.Context(), far, far, time.Minute)
	var running sync.WaitGroup
	running.Go(caller.receive)
	running.Go(func() { server.serve(handle) })
	t.Cleanup(running.Wait)
	return caller, server
}

func TestACallOvertakesASlowOneAndOnlyThatIsCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		caller, _ := linked(t, func(ctx context.Context, method string, body []byte) ([]byte, error) {
			if method == "slow" {
				<-ctx.Done()
			}
			return body, nil
		})
		ctx, cancel := context.WithCancel(t.Context())
		var slow sync.WaitGroup
		slow.Go(func() {
			reply, err := caller.callToEnd(ctx, "slow", []byte("granted all the same"))
			assert.NoError(t, err)
			assert.Equal(t, "granted all the same", string(reply))
		})
		synctest.Wait()
		reply, err := caller.call(t.Context(), "quick", []byte("first"))
		cancel()
		slow.Wait()
		require.NoError(t, err)
		require.Equal(t, "first", string(reply))
	})
}

func TestABrokenLinkEndsItsCallsOnBothSides(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handled, called := make(chan error, 1), make(chan error, 1)
		caller, server := linked(t, func(ctx context.Context, _ string, _ []byte) ([]byte, error) {
			<-ctx.Done()
			handled <- ctx.Err()
			return nil, nil
		})
		go func() {
			_, err := caller.call(t.Context(), "wait", nil)
			called <- err
		}()
		synctest.Wait()
		require.NoError(t, server.conn.Close())
		require.ErrorIs(t, <-called, errLinkBroken)
		require.ErrorIs(t, <-handled, context.Canceled)
	})
}

func TestErrorsCrossALinkWithTheirKindOrNumber(t *testing.T) {
	numbered := sqlerr.New(sqlerr.WrongArguments, "100%% wrong")
	kinds := []error{lock.ErrDeadlock, lock.ErrTimeout, lock.ErrWouldWait, errSessionEnded, store.ErrUnavailable, store.ErrExhausted}
	caller, _ := linked(t, func(_ context.Context, method string, body []byte) ([]byte, error) {
		if method == "numbered" {
			return nil, numbered
		}
		return nil, fmt.Errorf("over there: %w", kinds[body[0]])
	})
	_, err := caller.call(t.Context(), "empty", nil)
	require.ErrorContains(t, err, "the call empty panicked")
	_, err = caller.call(t.Context(), "numbered", nil)
	require.Equal(t, numbered, err)
	for i, kind := range kinds {
		_, err := caller.call(t.Context(), "kind", []byte{byte(i)})
		require.ErrorIs(t, err, kind)
		require.EqualError(t, err, "over there: "+kind.Error())
	}
}
