package vector

import (
	"context"
	"sort"

	"github.com/cqsql/cqsql/internal/budget"
	"github.com/cqsql/cqsql/internal/storage/spill"
)

// Spool keeps rows in the order that they come, in pages that are each a batch. It is for one goroutine.
// Once one of its readers has been used, nothing more may be added.
type Spool struct {
	types   []*Type
	pages   []page
	filling *Table
	bytes   int64 // in that
	account budget.Account
	file    *spill.File
	buffer  []byte
	// Len is the number of rows.
	Len int
	// OnDisk has every page written out, as is otherwise done only once memory is short.
	OnDisk bool
}

type page struct {
	table        *Table // nil if it is in the file
	first, rows  int
	offset, size int64
}

// NewSpool returns a spool of no rows, which must be closed.
func NewSpool(ctx context.Context, types []*Type) *Spool {
	return &Spool{types: types, account: budget.Open(ctx)}
}

// Add copies some rows.
func (s *Spool) Add(ctx context.Context, columns []*Vector, rows []int32) error {
	pageBytes := int64(BatchBytes)
	if s.OnDisk { // it is one of many
		pageBytes = min(pageBytes/16, budget.Of(ctx).Share()/16)
	}
	for len(rows) > 0 {
		if s.filling == nil {
			s.filling = NewTable(s.types)
		}
		n := min(len(rows), BatchRows-s.filling.Len)
		size := s.filling.Append(columns, rows[:n])
		rows, s.bytes, s.Len = rows[n:], s.bytes+size, s.Len+n
		if err := s.account.Add(size); err != nil {
			return err
		}
		if s.filling.Len == BatchRows || s.bytes >= pageBytes {
			if err := s.Flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush ends the last page. It must come between adding and reading.
func (s *Spool) Flush(ctx context.Context) error {
	if s.filling == nil {
		return nil
	}
	s.pages = append(s.pages, page{table: s.filling, first: s.Len - s.filling.Len, rows: s.filling.Len})
	s.filling, s.bytes = nil, 0
	if s.OnDisk = s.OnDisk || s.account.ShouldSpill(); !s.OnDisk {
		return nil
	}
	held := len(s.pages)
	for held > 0 && s.pages[held-1].table != nil {
		held--
	}
	for i := held; i < len(s.pages); i++ {
		if err := s.write(ctx, &s.pages[i]); err != nil {
			return err
		}
	}
	s.account.Clear()
	return nil
}

func (s *Spool) write(ctx context.Context, p *page) (err error) {
	if s.file == nil {
		if s.file, err = spill.Of(ctx).Create(); err != nil {
			return err
		}
	}
	s.buffer = s.buffer[:0]
	for row := range p.rows {
		if s.buffer, err = Encode(ctx, s.buffer, p.table.Columns, row); err != nil {
			return err
		}
	}
	p.table, p.offset, p.size = nil, s.file.Size(), int64(len(s.buffer))
	if _, err = s.file.Write(s.buffer); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// Usage returns the bytes that it has in memory and on disk.
func (s *Spool) Usage() (memory, disk int64) {
	if s == nil {
		return 0, 0
	}
	if s.file != nil {
		disk = s.file.Size()
	}
	return s.account.Used(), disk
}

// Close gives back the memory and the file. It does nothing to nil.
func (s *Spool) Close() {
	if s != nil {
		s.file.Close()
		s.account.Clear()
		*s = Spool{}
	}
}

// Reader reads a spool's pages, in turn or by a row's number.
type Reader struct {
	spool   *Spool
	current page
	next    int
	batch   Batch
	decoded []*Vector
	buffer  []byte
	arena   Arena
}

// Reader returns one that is before the first page.
func (s *Spool) Reader() *Reader { return &Reader{spool: s} }

// Next returns the next page, or nil after the last. It is valid until the reader moves.
func (r *Reader) Next(ctx context.Context) (_ *Batch, err error) {
	if r.next == len(r.spool.pages) {
		return nil, nil
	}
	r.current, r.next = r.spool.pages[r.next], r.next+1
	p := r.current
	if r.batch.Fill(p.rows); p.table != nil {
		r.batch.Columns = p.table.Columns
		return &r.batch, context.Cause(ctx)
	}
	if r.decoded == nil {
		r.decoded = NewEach(r.spool.types)
	}
	r.batch.Columns, r.buffer = r.decoded, resized(r.buffer, int(p.size))
	r.batch.Reset(p.rows)
	err = r.spool.file.ReadAt(r.buffer, p.offset)
	for row, rest := 0, r.buffer; row < p.rows && err == nil; row++ {
		rest, err = Decode(ctx, rest, r.decoded, row, &r.arena)
	}
	if err != nil {
		return nil, err
	}
	return &r.batch, context.Cause(ctx)
}

// At returns the columns that have a row of the spool, and where.
func (r *Reader) At(ctx context.Context, row int) (columns []*Vector, at int, err error) {
	if row < r.current.first || row >= r.current.first+r.current.rows {
		pages := r.spool.pages
		r.next = sort.Search(len(pages), func(i int) bool { return pages[i].first+pages[i].rows > row })
		_, err = r.Next(ctx)
	}
	return r.batch.Columns, row - r.current.first, err
}

// PageRows returns how many rows the page has that the reader is at.
func (r *Reader) PageRows() int { return r.current.rows }
