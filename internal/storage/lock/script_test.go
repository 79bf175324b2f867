package lock

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/kill"
)

// stage plays a script. Each line is a command, and after "=>" what it must cause:
//
//	a X t/k [nowait|1s]   transaction a asks for X on key k of object t
//	a X t/c-f | a GAP t/c-f   or for the keys from c up to f, or their gap
//	a NEW t/k | a IX t/k      or to insert k, or an entry k
//	a release | a cancel | sleep 1s | list
//
// Transactions are one letter, and later letters are younger. l has priority LOW, h HIGH, and u is under a.
type stage struct {
	table   *Table
	pending map[string]*call
}

type call struct {
	cancel func()
	answer chan error
}

func ownerNamed(name string) Owner {
	return Owner{ID: kill.ID{name[0]}, Priority: map[string]Priority{"l": Low, "h": High}[name], Started: time.Unix(int64(name[0]), 0),
		Under: map[string]kill.ID{"u": {'a'}}[name]}
}

func play(t *testing.T, table *Table, script string) {
	s := stage{table: table, pending: map[string]*call{}}
	for line := range strings.Lines(strings.TrimSpace(script)) {
		command, want, _ := strings.Cut(line, "=>")
		require.Equal(t, strings.TrimSpace(want), s.run(t, strings.Fields(command)), "%s", line)
	}
	require.Empty(t, s.pending)
	for id := range table.owners {
		table.Release(id)
	}
	require.Empty(t, table.objects)
}

func (s *stage) run(t *testing.T, words []string) string {
	switch {
	case words[0] == "list":
		return s.list()
	case words[0] == "sleep":
		d, err := time.ParseDuration(words[1])
		require.NoError(t, err)
		time.Sleep(d)
	case words[1] == "release":
		s.table.Release(ownerNamed(words[0]).ID)
	case words[1] == "cancel":
		s.pending[words[0]].cancel()
	default:
		s.request(t, words)
	}
	synctest.Wait()
	return s.answers()
}

func (s *stage) request(t *testing.T, words []string) {
	name, key, hasKey := strings.Cut(words[2], "/")
	mode := map[string]Mode{"IS": IS, "IX": IX, "S": S, "X": X, "GAP": S, "NEW": X}[words[1]]
	req := Request{Object: Object{ID: uint64(name[0]), Name: name}, Mode: mode, Gap: words[1] == "GAP", Existing: words[1] == "X"}
	switch start, end, isRange := strings.Cut(key, "-"); {
	case isRange:
		req.Range = &Span{Start: []byte(start), End: []byte(end)}
	case hasKey && mode == IX:
		req.Keys = [][]byte{[]byte(key)}
	case hasKey:
		req.Key = []byte(key)
	}
	if len(words) > 3 {
		req.NoWait = words[3] == "nowait"
		req.Timeout, _ = time.ParseDuration(words[3])
	}
	ctx, cancel := context.WithCancel(t.Context())
	c := &call{cancel: cancel, answer: make(chan error, 1)}
	s.pending[words[0]] = c
	go func() { c.answer <- s.table.Acquire(ctx, ownerNamed(words[0]), req) }()
}

func (s *stage) answers() string {
	words := map[error]string{nil: "ok", ErrDeadlock: "deadlock", ErrTimeout: "timeout", ErrWouldWait: "would wait", context.Canceled: "cancelled"}
	var answers []string
	for _, name := range slices.Sorted(maps.Keys(s.pending)) {
		if c := s.pending[name]; len(c.answer) > 0 {
			answers = append(answers, name+" "+words[<-c.answer])
			delete(s.pending, name)
		}
	}
	return strings.Join(answers, ", ")
}

func (s *stage) list() string {
	var rows []string
	for _, l := range s.table.List() {
		row := fmt.Sprintf("%c %s %s %d", l.Owner[0], l.Mode, l.Object.Name, l.Rows)
		if l.Ranges > 0 {
			row += fmt.Sprintf("+%d", l.Ranges)
		}
		if !l.Granted {
			row += fmt.Sprintf(" behind %c", l.BlockedBy[0])
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, ", ")
}

var scripts = map[string]string{
	"a range and the keys in it": `
		a S t/c-f => a ok
		b S t/d => b ok
		b X t/f => b ok
		b NEW t/b => b ok
		b X t/c nowait => b would wait
		b IX t/e nowait => b would wait
		b S t/a-z => b ok
		b release
		b NEW t/d
		a NEW t/d => a ok
		a release => b ok
		a S t/a-e
		b release => a ok`,
	"gaps keep out only inserts": `
		a GAP t/c-f => a ok
		b GAP t/a-z => b ok
		c X t/d => c ok
		c NEW t/d nowait => c would wait
		d GAP t/d-e
		c release => d ok
		d release
		c X t/c-f => c ok
		c release
		a NEW t/d
		b NEW t/e => b deadlock
		b release => a ok`,
	"a range is not starved, and its blocker goes on": `
		a X t/d => a ok
		b X t/a-z
		c X t/e
		a NEW t/f => a ok
		a IX t/g => a ok
		list => a IX t 0, a X t 2, b IX t 0, b X t 0+1 behind a, c IX t 0, c X t 1 behind b
		a release => b ok
		b release => c ok`,
	"a line is no cause for a deadlock": `
		a X t/d => a ok
		c X u/1 => c ok
		b X t/a-z
		c X t/e
		a X u/1 => c ok
		c release => a ok
		a release => b ok`,
	"a range that gives up clears the line": `
		a X t/d => a ok
		b S t/a-z 1s
		c NEW t/e
		sleep 1s => b timeout, c ok`,
	"every holder is listed as a blocker": `
		a S t/d => a ok
		b S t/a-f => b ok
		b S t/f-k => b ok
		b GAP t/x-z => b ok
		c S t/d => c ok
		d X t/d
		list => a IS t 0, a S t 1, b IS t 0, b S t 0+2, c IS t 0, c S t 1, d IX t 0, d X t 1 behind a, d X t 1 behind c, d X t 1 behind b
		d cancel => d cancelled`,
	"a session works under its own table locks": `
		a X t => a ok
		b X v/1 => b ok
		b IX t
		u X t/1 => u ok
		u X v/1 => u deadlock
		u release
		a release => b ok`,
	"a key passes to its waiters in order": `
		a X t/1 => a ok
		b X t/2 => b ok
		c S t/1
		d S t/1
		b X t/1
		e S t/1
		a release => c ok, d ok
		c release
		d release => b ok
		b release => e ok`,
	"objects are apart": `
		a X t/1 => a ok
		b X u/1 => b ok`,
	"key locks announce themselves on the object": `
		a S t/1 => a ok
		b S t => b ok
		c X t/2
		b release => c ok
		d S t nowait => d would wait`,
	"a waiting X is not starved, and holders pass it": `
		a IX t => a ok
		b IS t => b ok
		c X t
		d IS t
		a IX t => a ok
		a X t/1 => a ok
		b IX t => b ok
		a release
		b release => c ok
		c X t/1 => c ok
		c release => d ok`,
	"an upgrade goes first": `
		a S t/1 => a ok
		b S t/1 => b ok
		c X t/1
		a X t/1
		b release => a ok
		a S t/1 => a ok
		a release => c ok`,
	"a wait that ends clears the way": `
		a S t/1 => a ok
		b X t/1 2s
		c S t/1
		sleep 1999ms
		sleep 1ms => b timeout, c ok
		b X t/1
		d S t/1
		b cancel => b cancelled, d ok
		b X t/1 nowait => b would wait`,
	"the youngest is the victim": `
		a X t/1 => a ok
		b X t/2 => b ok
		a X t/2
		b X t/1 => b deadlock
		b release => a ok`,
	"the victim need not be the requester": `
		a X t/1 => a ok
		b X t/2 => b ok
		c X u => c ok
		c X t/1
		b IS u
		a X t/2 => c deadlock
		c release => b ok
		b release => a ok`,
	"priority comes before age": `
		a X t/1 => a ok
		h X t/2 => h ok
		a X t/2
		h X t/1 => a deadlock
		a release => h ok
		l X t/3 => l ok
		z X t/4 => z ok
		l X t/4
		z X t/3 => l deadlock
		l release => z ok`,
	"two upgrades deadlock": `
		a S t/1 => a ok
		b S t/1 => b ok
		b X t/1
		a X t/1 => b deadlock
		b release => a ok`,
	"a deadlock through a queue": `
		a IX t => a ok
		b X u/1 => b ok
		c X t
		b IX t
		a X u/1 => b ok, c deadlock
		b release => a ok`,
	"one request closes two cycles": `
		a X t/1 => a ok
		b S t/2 => b ok
		c S t/2 => c ok
		b S t/1
		c S t/1
		a X t/2 => b deadlock, c deadlock
		b release
		c release => a ok`,
	"bystanders in the same line are spared": `
		a X t/1 => a ok
		b X t/2 => b ok
		l X t/1
		b X t/1
		a X t/2 => b deadlock
		b release => a ok
		a release => l ok`,
	"the list sums keys up and names blockers": `
		a S t/1 => a ok
		a S t/2 => a ok
		a X t/2 => a ok
		a X t/3 => a ok
		a X t/3 => a ok
		b X t/1
		c X t
		d IS t
		list => a IS t 0, a IX t 0, a S t 1, a X t 2, b IX t 0, b X t 1 behind a, c X t 0 behind a, c X t 0 behind b, d IS t 0 behind c
		a release => b ok
		b release => c ok
		c release => d ok
		d release
		list`,
}

func TestScripts(t *testing.T) {
	for name, script := range scripts {
		for _, bulkAfter := range []int{0, 1, 100} {
			t.Run(fmt.Sprint(name, ", bulk after ", bulkAfter), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					table := NewTable()
					table.bulkAfter = bulkAfter
					play(t, table, script)
				})
			})
		}
	}
}
