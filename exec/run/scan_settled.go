package run

import (
	"slices"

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
	wanted := table.Wanted{AnyOrder: s.node.AnyOrder, Values: plan.ValuesOf(s.ctx, s.rows.Rows(), s.node.Sieve, s.registers, s.zone)}
	for _, c := range s.columns {
		wanted.Positions = append(wanted.Positions, c.ID-s.node.Columns[0].ID)
	}
	return &settled{Stretches: s.rows.Stretches(s.ctx, wanted)}, nil
}

func (s *scan) readSettled(most int) (err error) {
	r, n := s.settled, 0
	clear(r.parts)
	r.parts, r.loose = r.parts[:0], r.loose[:0]
	for opened := r.Opened; n < most && len(s.raw)+r.Opened-opened < vector.BatchBytes; {
		if r.From == r.To && !r.Next() {
			s.finished = true
			break
		}
		if r.Row != nil {
			s.ends = append(slices.Grow(s.ends, n+2)[:n], len(s.raw), len(s.raw)+len(r.Row))
			s.raw, r.loose, n = append(s.raw, r.Row...), append(r.loose, int32(n)), n+1
			continue
		}
		end := min(r.To, r.From+most-n)
		r.parts, n, r.From = append(r.parts, part{r.Columns, column.Rows{From: r.From, To: end}, n}), n+end-r.From, end
	}
	s.rows.CountRead(n)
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
