package kill

import (
	"context"
	"errors"
	"sync"
)

// ErrCancelled is the cause of the contexts that a Handle has cancelled.
var ErrCancelled = errors.New("the work was cancelled through its handle")

// Handle stops a group of statements and jobs. It adds what a context lacks: a
// way to know that they have really ended. It is safe for concurrent use.
type Handle struct {
	mu        sync.Mutex
	cancelled bool
	running   map[*member]struct{}
	freed     chan struct{}

	asked context.Context // done once it is cancelled
	ask   context.CancelFunc
}

type member struct{ stop func() }

// NewHandle returns a handle that has not been cancelled.
func NewHandle() *Handle {
	h := &Handle{running: map[*member]struct{}{}, freed: make(chan struct{})}
	h.asked, h.ask = context.WithCancel(context.Background())
	return h
}

// tokens are the handles that a context is tied to, the innermost first.
type tokens struct {
	handle *Handle
	outer  *tokens
}

type tokensKey struct{}

// Token returns a context that ties the statements and jobs started with it to
// the handle. Work started with it after the handle is cancelled fails at once.
func (h *Handle) Token(ctx context.Context) context.Context {
	outer, _ := ctx.Value(tokensKey{}).(*tokens)
	token, cancel := context.WithCancelCause(context.WithValue(ctx, tokensKey{}, &tokens{h, outer}))
	if h.IsCancelled() {
		cancel(ErrCancelled)
		return token
	}
	forget := context.AfterFunc(h.asked, func() { cancel(ErrCancelled) })
	context.AfterFunc(token, func() { forget() })
	return token
}

// Cancel stops all the work, and returns when its resources are freed.
// Work that is tied to the handle must use CancelAsync, or it would wait for itself.
func (h *Handle) Cancel() { <-h.CancelAsync() }

// CancelAsync asks all the work to stop. The channel is closed when its resources are freed.
func (h *Handle) CancelAsync() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.cancelled {
		return h.freed
	}
	h.cancelled = true
	h.ask()
	for m := range h.running {
		m.stop()
	}
	if len(h.running) == 0 {
		close(h.freed)
	}
	return h.freed
}

// IsCancelled reports whether Cancel or CancelAsync has been called.
func (h *Handle) IsCancelled() bool { return h.asked.Err() != nil }

// Join serves the server: it counts a piece of work among those of every handle
// that ctx is tied to, until leave is called. Stop must not block.
func Join(ctx context.Context, stop func()) (leave func(), err error) {
	first, _ := ctx.Value(tokensKey{}).(*tokens)
	m := &member{stop}
	leave = func() {
		for t := first; t != nil; t = t.outer {
			t.handle.remove(m)
		}
	}
	for t := first; t != nil; t = t.outer {
		if !t.handle.add(m) {
			leave()
			return nil, ErrCancelled
		}
	}
	return leave, nil
}

func (h *Handle) add(m *member) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.cancelled {
		h.running[m] = struct{}{}
	}
	return !h.cancelled
}

func (h *Handle) remove(m *member) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, ok := h.running[m]; !ok {
		return
	}
	if delete(h.running, m); h.cancelled && len(h.running) == 0 {
		close(h.freed)
	}
}
