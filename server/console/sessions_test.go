package console

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/exec/account"
	"github.com/cqsql/cqsql/kill"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func credentialOf(user string) account.Credential {
	return account.Credential{Account: kill.Account{User: user, Host: "%"}}
}

func (ss *sessions) works(t ticket, now time.Time) bool {
	_, ok := ss.use(t, now)
	return ok
}

func TestSessionsEndInTime(t *testing.T) {
	var ss sessions
	idle, busy := ss.start(credentialOf("ann"), noon), ss.start(credentialOf("ann"), noon)
	require.False(t, ss.works(idle, noon.Add(maxIdle)))
	for age := time.Duration(0); age < maxAge; age += maxIdle / 2 {
		require.True(t, ss.works(busy, noon.Add(age)), "after %v", age)
	}
	require.False(t, ss.works(busy, noon.Add(maxAge)))

	ss.start(credentialOf("bob"), noon.Add(maxAge))
	require.Len(t, ss.open, 1)
}

func TestSessionsAreBoundedInNumber(t *testing.T) {
	var ss sessions
	now := noon
	tick := func() time.Time {
		now = now.Add(time.Millisecond)
		return now
	}
	bystander, unused, used := ss.start(credentialOf("bob"), tick()), ss.start(credentialOf("ann"), tick()), ss.start(credentialOf("ann"), tick())
	for range 2 * maxSessions {
		require.True(t, ss.works(used, tick()))
		ss.start(credentialOf("ann"), tick())
	}
	require.Len(t, ss.open, maxSessionsOfAccount+1)
	require.False(t, ss.works(unused, tick()))
	require.True(t, ss.works(bystander, tick()))

	for i := range maxSessions {
		ss.start(credentialOf(strconv.Itoa(i)), tick())
	}
	require.Len(t, ss.open, maxSessions)
	require.False(t, ss.works(bystander, tick()))
}
