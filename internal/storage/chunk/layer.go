package chunk

import (
	"bytes"
	"sort"

	"github.com/cqsql/cqsql/internal/storage/column"
)

// layer is a cursor's place in one run.
type layer struct {
	*Selection
	from   *source
	chunks []*Chunk // that reach into the span
	at     int
	open   *Open         // nil until the chunk's rows are needed
	wanted []column.Rows // of those
	spare  []column.Rows
	some   int // the place in wanted of the next row
	row    int
	// head is the key of that row. Until the chunk is open it is the chunk's edge, which may come earlier. At the end it is nil.
	head   []byte
	buffer []byte
	keys   keyed
}

func (l *layer) step() int {
	if l.Backward {
		return -1
	}
	return 1
}

// enter goes to the first chunk, from one on, that may have a row which is wanted.
func (l *layer) enter(at int) {
	l.open, l.head = nil, nil
	for l.at = at; l.at >= 0 && l.at < len(l.chunks); l.at += l.step() {
		if c := l.chunks[l.at]; l.mayWant(c) {
			if l.head = c.First; l.Backward {
				l.head = c.Last
			}
			return
		}
	}
}

func (l *layer) mayWant(c *Chunk) bool {
	for _, test := range l.testsOf(c.Shape) {
		if mayHave, _ := test.Judge(c.Summaries[test.Column], c.Rows); !mayHave {
			return false
		}
	}
	return true
}

// openChunk works out which rows are wanted, and goes to the first. The head is then left behind.
func (l *layer) openChunk() error {
	l.open = l.from.open(l.chunks[l.at])
	rows := column.Rows{To: l.open.Rows}
	if cutsFirst, cutsLast := !l.Span.Contains(l.open.First), !l.Span.Contains(l.open.Last); cutsFirst || cutsLast {
		if err := l.keys.turnTo(l.open); err != nil {
			return err
		}
		near := -1
		if cutsFirst {
			rows.From = l.keys.search(l.Span.Start, -1)
			near = rows.From
		}
		if cutsLast {
			rows.To = l.keys.search(l.Span.End, near)
		}
	}
	if l.wanted = l.wanted[:0]; rows.From < rows.To {
		l.wanted = append(l.wanted, rows)
	}
	for _, test := range l.testsOf(l.open.Shape) {
		if _, mayNarrow := test.Judge(l.open.Summaries[test.Column], l.open.Rows); mayNarrow && len(l.wanted) > 0 {
			if err := l.open.Load(test.Column); err != nil {
				return err
			}
			l.wanted, l.spare = test.Narrow(l.spare[:0], l.wanted, l.open.Block.Columns[test.Column]), l.wanted
		}
	}
	if l.some, l.row = 0, 0; l.Backward {
		l.some, l.row = len(l.wanted)-1, l.open.Rows-1
	}
	return nil
}

// reach moves on to a row of the open chunk that is wanted, if there is one.
func (l *layer) reach() bool {
	for ; l.some >= 0 && l.some < len(l.wanted); l.some += l.step() {
		switch rows := l.wanted[l.some]; {
		case !l.Backward && l.row < rows.To:
			l.row = max(l.row, rows.From)
			return true
		case l.Backward && l.row >= rows.From:
			l.row = min(l.row, rows.To-1)
			return true
		}
	}
	return false
}

// findHead follows any move in the open chunk.
func (l *layer) findHead() error {
	if !l.reach() {
		l.enter(l.at + l.step())
		return nil
	}
	if err := l.keys.turnTo(l.open); err != nil {
		return err
	}
	l.buffer = l.keys.key(l.buffer, l.row)
	l.head = l.buffer
	return nil
}

// endsBefore reports whether all of the chunk comes before a key, or nil.
func (l *layer) endsBefore(key []byte) bool {
	if c := l.chunks[l.at]; l.Backward {
		return key == nil || bytes.Compare(c.First, key) > 0
	}
	return key == nil || bytes.Compare(l.chunks[l.at].Last, key) < 0
}

// take passes the rows that follow each other from the present one, up to a key or nil.
func (l *layer) take(limit []byte) column.Rows {
	rows := l.wanted[l.some]
	if l.Backward {
		if rows.To = l.row + 1; limit != nil {
			at := l.keys.search(limit, l.row)
			if at < l.row && l.keys.compare(at, limit) == 0 {
				at++
			}
			rows.From = min(max(rows.From, at), l.row)
		}
		l.row = rows.From - 1
		return rows
	}
	if rows.From = l.row; limit != nil {
		rows.To = max(min(rows.To, l.keys.search(limit, l.row)), l.row+1)
	}
	l.row = rows.To
	return rows
}

// seek is as store.Iterator's.
func (l *layer) seek(key []byte) error {
	near := l.row
	if l.open == nil || bytes.Compare(key, l.open.First) <= 0 || bytes.Compare(key, l.open.Last) > 0 {
		at := sort.Search(len(l.chunks), func(i int) bool { return bytes.Compare(l.chunks[i].Last, key) >= 0 })
		if at == len(l.chunks) || bytes.Compare(key, l.chunks[at].First) <= 0 {
			l.enter(at + min(l.step(), 0))
			return nil
		}
		if l.enter(at); l.at != at {
			return nil
		}
		if err := l.openChunk(); err != nil {
			return err
		}
		near = -1
	}
	if err := l.keys.turnTo(l.open); err != nil {
		return err
	}
	if l.some, l.row = 0, l.keys.search(key, near); l.Backward {
		l.some, l.row = len(l.wanted)-1, l.row-1
	}
	return l.findHead()
}
