package e2e

import (
	"context"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/e2e/harness/pgtest"
)

// cable carries the calls to a node. While it is cut nothing passes, and neither end is told.
type cable struct {
	address, target string
	cut             sync.RWMutex // locked while it is
}

func newCable(t *testing.T) *cable {
	t.Helper()
	listen := func() net.Listener {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		require.NoError(t, err)
		return listener
	}
	front, spare := listen(), listen()
	t.Cleanup(func() { front.Close() })
	require.NoError(t, spare.Close())
	c := &cable{address: front.Addr().String(), target: spare.Addr().String()}
	go func() {
		for caller, err := front.Accept(); err == nil; caller, err = front.Accept() {
			if node, err := new(net.Dialer).DialContext(context.Background(), "tcp", c.target); err == nil {
				go c.carry(node, caller)
				go c.carry(caller, node)
			}
		}
	}()
	return c
}

func (c *cable) carry(to, from net.Conn) {
	defer to.Close()
	buffer := make([]byte, 1<<16)
	for err := error(nil); err == nil; {
		var n int
		n, err = from.Read(buffer)
		c.cut.RLock()
		_, _ = to.Write(buffer[:n]) // the other direction notices a closed end
		c.cut.RUnlock()
	}
}

func TestACutBetweenNodesLosesNoUpdate(t *testing.T) {
	t.Parallel()
	url, line := pgtest.Database(t), newCable(t)
	leader := join(t, url, "a", "--lease", "2s", "--peer-listen", line.target, "--peer-advertise", line.address).root("")
	leader.Exec("CREATE DATABASE test; USE test; CREATE TABLE t (id INT PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 0)")
	b := join(t, url, "b", "--lease", "1s")
	follower := b.root("test")
	follower.Exec("BEGIN; UPDATE t SET n = n + 1")

	line.cut.Lock()
	mend := sync.OnceFunc(line.cut.Unlock)
	defer mend()
	leader.Exec("UPDATE t SET n = n + 10") // once the silent node's locks are freed
	follower.Fails(1213, "COMMIT")
	require.Equal(t, "10", follower.Row("SELECT n FROM t"))
	follower.Fails(1030, "UPDATE t SET n = n + 100")
	require.Equal(t, []string{"a | LEADER", "b | FOLLOWER"}, follower.Rows("SELECT NAME, ROLE FROM sys.NODES"))

	mend()
	follower.Exec("UPDATE t SET n = n + 1000")
	require.Equal(t, []string{"0", "10", "1010"}, leader.Rows("SELECT n FROM t@incr('incrementType' = 'DETAIL') WHERE __op <> 'UPDATE_BEFORE' ORDER BY __tso"))
}
