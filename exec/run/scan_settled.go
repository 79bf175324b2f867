package run

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/storage/column"
)

// settled is how a scan reads a table that has chunks. A batch is then some parts of those, and loose rows between them.
type settled struct {
	*table.Stretches
	parts []part
	loose []int32
	room  []int64
	bar   *column.Sieve // nil unless a sort sets one
}

// scanLink is what a scan, in all its parts, shares with a step above it.
type scanLink struct {
	omitted atomic.Int64 // rows, of the chunks that it has summarized
	// bar is the rank in order that a row must not be above, if a sort wants only its first rows.
	bar   atomic.Uint64
	order *plan.Order
	// scan is the one that has been opened, for a rollup to tell it what is uncovered.
	scan      *scan
	uncovered uncovered
}

// linkOf is first called as the operators are built, by one goroutine.
func (p *Program) linkOf(n *plan.Scan) *scanLink {
	if p.links == nil {
		p.links = map[*plan.Scan]*scanLink{}
	}
	if p.links[n] == nil {
		p.links[n] = &scanLink{}
	}
	return p.links[n]
}

// raiseBar follows the sort. NULL has the least rank.
func (s *scan) raiseBar() {
	sieve, bar := s.settled.bar, s.link.bar.Load()
	if sieve.Null, sieve.Ranks[0] = true, (column.Bounds{Greatest: bar}); s.link.order.Descending {
		sieve.Null, sieve.Ranks[0] = ^bar == 0, column.Bounds{Least: ^bar, Greatest: math.MaxUint64}
	}
}

// part is rows of a chunk that follow each other in a batch.
type part struct {
	columns []*column.Column
	column.Rows
	at int // in the batch
}

// openSettled returns nil if the scan is better read by rows.
func (s *scan) openSettled() (*settled, error) {
	if has, err := s.rows.HasChunks(s.ctx); !has || err != nil {
		return nil, err
	}
	sieve := s.node.Sieve
	if s.node.Rollup != nil {
		sieve = append(slices.Clip(sieve), s.link.uncovered.term)
	}
	wanted := table.Wanted{AnyOrder: s.node.AnyOrder, Summarizes: s.node.Summarizes, Values: plan.ValuesOf(s.ctx, s.rows.Rows(), sieve, s.registers, s.zone)}
	for _, c := range s.columns {
		wanted.Positions = append(wanted.Positions, c.ID-s.node.Columns[0].ID)
	}
	if s.link != nil && s.link.order != nil {
		order := s.link.order
		wanted.Bar, wanted.BarAt = &column.Sieve{Order: s.typeOf(order.SQL).Order(), Ranks: make([]column.Bounds, 1)}, order.ID-s.node.Columns[0].ID
	}
	return &settled{Stretches: s.rows.Stretches(s.ctx, wanted), bar: wanted.Bar}, nil
}

func (s *scan) readSettled(most int) (err error) {
	r, n := s.settled, 0
	if clear(r.parts); r.bar != nil {
		s.raiseBar()
	}
	r.parts, r.loose = r.parts[:0], r.loose[:0]
	for opened := r.Opened; n < most && len(s.raw)+r.Opened-opened < vector.BatchBytes; {
		if r.From == r.To && !r.Next() {
			s.finished = true
			break
		}
		if r.Row != nil {
			s.ends = slices.Grow(s.ends, n+2)[:n+2]
			s.ends[n], s.ends[n+1] = len(s.raw), len(s.raw)+len(r.Row)
			s.raw, r.loose, n = append(s.raw, r.Row...), append(r.loose, int32(n)), n+1
			continue
		}
		end := min(r.To, r.From+most-n)
		r.parts, n, r.From = append(r.parts, part{r.Columns, column.Rows{From: r.From, To: end}, n}), n+end-r.From, end
	}
	if s.rows.CountRead(n); r.Omitted > 0 {
		s.link.omitted.Add(r.Omitted)
		r.Omitted = 0
	}
	s.batch.Reset(n)
	s.batch.Rows, err = s.filter(s.batch.Rows)
	return err
}

// decodeSettled unpacks each part from the first of some rows that it has to the last.
func (s *scan) decodeSettled(fields []field, rows []int32) error {
	r := s.settled
	r.room = slices.Grow(r.room[:0], s.batch.Len)[:s.batch.Len]
	for _, p := range r.parts {
		first, _ := slices.BinarySearch(rows, int32(p.at))
		end, _ := slices.BinarySearch(rows, int32(p.at+p.To-p.From))
		own := rows[first:end]
		for i := 0; i < len(fields) && len(own) > 0; i++ {
			f, from, start, end := &fields[i], p.columns[fields[i].place], int(own[0]), int(own[len(own)-1])+1
			switch from.Nulls(f.to.Nulls[start:end], p.From+start-p.at, r.room); {
			case f.stored.Form != codec.Bytes:
				from.Numbers(f.to.Ints[start:end], p.From+start-p.at)
			case f.to.Kind == vector.Text:
				from.Texts(f.to.Texts[start:end], p.From+start-p.at, r.room)
			default:
				for _, row := range own {
					if err := s.set(f, row, from.Cell(p.From+int(row)-p.at)); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}
