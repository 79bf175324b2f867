package operator

// list grows without moving what it holds. A slice of millions would need its
// size again to grow, and could not be stopped while it was copied.
type list[T any] struct {
	chunks [][]T
	len    int
}

const chunkLen = 1 << 10

func (l *list[T]) add(item T) {
	last := l.len / chunkLen
	if last == len(l.chunks) {
		l.chunks = append(l.chunks, make([]T, 0, min(l.len+1, chunkLen)))
	}
	l.chunks[last] = append(l.chunks[last], item)
	l.len++
}

func (l *list[T]) at(i int) *T { return &l.chunks[uint(i)/chunkLen][uint(i)%chunkLen] }
