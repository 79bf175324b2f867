package wire

import "context"

// Memory is what one connection's packets are counted against.
type Memory interface {
	// Reserve counts n more bytes, or returns the error for the client. It may wait.
	Reserve(ctx context.Context, n int64) error
	Release(n int64)
}

// copies is how often a client's bytes are in memory: as they arrived, and as the session is given them.
const copies = 2

// quota is what one of a connection's buffers has of the server's memory.
type quota struct {
	ctx      context.Context // the connection's
	memory   Memory          // nil allows everything
	free     int             // bytes that are not counted, so that a small command gets through a full server
	reserved int
}

// resize makes n the bytes that are held. It cannot fail if that is no more than before.
func (q *quota) resize(n int) error {
	n = max(n-q.free, 0)
	switch {
	case q.memory == nil, n == q.reserved:
	case n < q.reserved:
		q.memory.Release(int64(q.reserved - n))
	default:
		if err := q.memory.Reserve(q.ctx, int64(n-q.reserved)); err != nil {
			return err
		}
	}
	q.reserved = n
	return nil
}

func (q *quota) shrink(n int) { _ = q.resize(min(n, q.free+q.reserved)) }
