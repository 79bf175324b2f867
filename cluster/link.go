package cluster

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

var errLinkBroken = errors.New("the connection between the nodes is broken")

// frame is a call, its cancellation or its answer.
type frame struct {
	Call   uint64
	Method string // set in a call
	Cancel bool
	Body   []byte
	Fault  *fault
}

// link is a connection on which one node makes calls of another, many at a time. It is safe for concurrent use.
//
// A link is never opened again, so it can stand for a session: its end is seen by both sides.
type link struct {
	conn     net.Conn
	patience time.Duration
	ctx      context.Context // ends when it is closed
	close    func()
	decoder  *gob.Decoder

	dialedAfter uint64 // readings of the roster up to this one may not know of the other side

	writing sync.Mutex
	encoder *gob.Encoder

	mu       sync.Mutex
	lastCall uint64
	waiting  map[uint64]chan frame // of the caller
	cancels  map[uint64]func()     // of the side that serves
}

// newLink owns conn, which runs over socket, until ctx ends.
func newLink(ctx context.Context, conn, socket net.Conn, patience time.Duration) *link {
	l := &link{
		conn: conn, patience: patience, decoder: gob.NewDecoder(conn), encoder: gob.NewEncoder(conn),
		waiting: map[uint64]chan frame{}, cancels: map[uint64]func(){},
	}
	l.ctx, l.close = context.WithCancel(ctx)
	context.AfterFunc(l.ctx, func() { _ = socket.Close() }) // closing TLS could wait for the other side
	return l
}

func (l *link) write(f frame) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.conn.SetWriteDeadline(time.Now().Add(2*l.patience)) != nil || l.encoder.Encode(&f) != nil {
		l.close()
	}
}

func (l *link) frames(yield func(frame) bool) {
	defer l.close()
	for {
		var f frame
		if l.decoder.Decode(&f) != nil || !yield(f) {
			return
		}
	}
}

// receive hands answers to their callers until the link is closed.
func (l *link) receive() {
	for f := range l.frames {
		l.mu.Lock()
		answered := l.waiting[f.Call]
		delete(l.waiting, f.Call)
		l.mu.Unlock()
		if answered != nil {
			answered <- f
		}
	}
}

// call returns when the answer has come or ctx has ended.
func (l *link) call(ctx context.Context, method string, body []byte) ([]byte, error) {
	return l.exchange(ctx, frame{Method: method, Body: body}, ctx.Done())
}

// callToEnd passes the end of ctx on, and still waits for the answer.
func (l *link) callToEnd(ctx context.Context, method string, body []byte) ([]byte, error) {
	return l.exchange(ctx, frame{Method: method, Body: body}, nil)
}

func (l *link) exchange(ctx context.Context, f frame, giveUp <-chan struct{}) ([]byte, error) {
	if l.ctx.Err() != nil { // its socket closes only a moment later
		return nil, errLinkBroken
	}
	answered := make(chan frame, 1)
	l.mu.Lock()
	l.lastCall++
	f.Call, l.waiting[l.lastCall] = l.lastCall, answered
	l.mu.Unlock()
	l.write(f)
	keep := context.AfterFunc(ctx, func() { l.write(frame{Call: f.Call, Cancel: true}) })
	select {
	case answer := <-answered:
		keep()
		return answer.Body, answer.Fault.err()
	case <-l.ctx.Done():
		if keep(); len(answered) == 0 {
			return nil, errLinkBroken
		}
		answer := <-answered // a refused greeting is answered, and then hung up on
		return answer.Body, answer.Fault.err()
	case <-giveUp:
		return nil, context.Cause(ctx)
	}
}

type handler func(ctx context.Context, method string, body []byte) ([]byte, error)

// serve answers calls, each on its own goroutine, until the link is closed and they have ended.
func (l *link) serve(handle handler) {
	var serving sync.WaitGroup
	defer serving.Wait()
	for f := range l.frames {
		if f.Cancel {
			l.cancel(f.Call)
			continue
		}
		ctx, cancel := context.WithCancel(l.ctx)
		l.mu.Lock()
		l.cancels[f.Call] = cancel
		l.mu.Unlock()
		serving.Go(func() {
			body, err := guarded(ctx, handle, f)
			l.cancel(f.Call)
			l.write(frame{Call: f.Call, Body: body, Fault: faultOf(err)})
		})
	}
}

func guarded(ctx context.Context, handle handler, f frame) (body []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the call %s panicked: %v", f.Method, cause)
		}
	}()
	return handle(ctx, f.Method, f.Body)
}

func (l *link) cancel(call uint64) {
	l.mu.Lock()
	cancel := l.cancels[call]
	delete(l.cancels, call)
	l.mu.Unlock()
	if cancel != nil {
		cancel()
	}
}
