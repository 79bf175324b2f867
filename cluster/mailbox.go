package cluster

import (
	"context"
	"sync"

	"github.com/cqsql/cqsql/internal/nodes"
)

// mailbox holds notices on their way, one for each topic and key. It is safe for concurrent use.
type mailbox struct {
	filled chan struct{}

	mu       sync.Mutex
	values   map[subject]uint64
	wasReset bool
}

type subject struct{ topic, key string }

func newMailbox() *mailbox {
	return &mailbox{filled: make(chan struct{}, 1), values: map[subject]uint64{}}
}

func (m *mailbox) put(notices ...nodes.Notice) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, n := range notices {
		about := subject{n.Topic, n.Key}
		m.values[about] = max(m.values[about], n.Value)
	}
	signal(m.filled)
}

// reset notes that some notices may be missing.
func (m *mailbox) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.wasReset = true
	signal(m.filled)
}

// take empties the box once there is something in it, or ctx has ended.
func (m *mailbox) take(ctx context.Context) (notices []nodes.Notice, wasReset bool) {
	select {
	case <-m.filled:
	case <-ctx.Done():
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for about, value := range m.values {
		notices = append(notices, nodes.Notice{Topic: about.topic, Key: about.key, Value: value})
	}
	clear(m.values)
	wasReset, m.wasReset = m.wasReset, false
	return notices, wasReset
}
