package console

import (
	"crypto/rand"
	"crypto/sha256"
	"maps"
	"sync"
	"time"

	"github.com/cqsql/cqsql/exec/account"
)

const (
	maxSessions          = 1000
	maxSessionsOfAccount = 20 // so that one account cannot push all others out
	maxIdle              = time.Hour
	maxAge               = 12 * time.Hour
)

// ticket is what a browser shows for a session. It takes both halves: scripts cannot read the
// cookie, but it is also sent to every other port of the host; the key is for this origin alone.
type ticket struct{ cookie, key string }

// digest is how a ticket is looked up, so that the time taken tells nothing of it.
type digest [sha256.Size]byte

func (t ticket) digest() digest { return sha256.Sum256([]byte(t.cookie + " " + t.key)) }

type session struct {
	credential   account.Credential
	opened, used time.Time
}

func (s *session) expired(now time.Time) bool {
	return now.Sub(s.used) >= maxIdle || now.Sub(s.opened) >= maxAge
}

// sessions are the logins of one node. The zero value has none.
type sessions struct {
	mu   sync.Mutex
	open map[digest]*session
}

// start opens a session, at the cost of the longest unused if there are too many.
func (ss *sessions) start(credential account.Credential, now time.Time) ticket {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.open == nil {
		ss.open = map[digest]*session{}
	}
	maps.DeleteFunc(ss.open, func(_ digest, s *session) bool { return s.expired(now) })
	ss.makeRoom(maxSessionsOfAccount, func(s *session) bool { return s.credential.Account == credential.Account })
	ss.makeRoom(maxSessions, func(*session) bool { return true })
	t := ticket{rand.Text(), rand.Text()}
	ss.open[t.digest()] = &session{credential, now, now}
	return t
}

func (ss *sessions) makeRoom(limit int, counts func(*session) bool) {
	var stalest digest
	count := 0
	for d, s := range ss.open {
		if !counts(s) {
			continue
		}
		if count++; count == 1 || s.used.Before(ss.open[stalest].used) {
			stalest = d
		}
	}
	if count >= limit {
		delete(ss.open, stalest)
	}
}

// use returns the credential that opened a session, and keeps the session from going idle.
func (ss *sessions) use(t ticket, now time.Time) (account.Credential, bool) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	s, ok := ss.open[t.digest()]
	if !ok || s.expired(now) {
		return account.Credential{}, false
	}
	s.used = now
	return s.credential, true
}

// end ends a session, if there is one.
func (ss *sessions) end(t ticket) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	delete(ss.open, t.digest())
}
