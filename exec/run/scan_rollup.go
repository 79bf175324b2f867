package run

import (
	"sort"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/catalog/table"
	"github.com/cqsql/cqsql/exec/plan"
	"github.com/cqsql/cqsql/exec/rollup"
	"github.com/cqsql/cqsql/exec/vector"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// uncovered is what a rollup leaves to a scan.
type uncovered struct {
	times []wallclock.Span // in order
	term  plan.Term        // the same
}

// keepTo has an open scan read only some time, and before that give some rows that are of any.
func (s *scan) keepTo(times []wallclock.Span, given [][]byte) (err error) {
	values := &table.Values{Ranges: coltype.SpanRanges(times...), Null: holds(times, rollup.NoTime)}
	s.link.uncovered, s.given = uncovered{times, plan.Term{Position: s.node.Rollup.TimeAt, Known: values}}, given
	if len(times) == 1 && times[0] == wallclock.Always {
		return nil
	}
	var boxes []table.Box
	if len(times) > 0 {
		boxes, err = plan.Boxes(s.ctx, s.node.Index, s.node.Narrowed(s.link.uncovered.term), s.registers, s.zone)
	}
	s.rows = s.rows.Covering(boxes)
	return err
}

// testOfTime passes the rows that the rollup has left.
func (s *scan) testOfTime(place int) test {
	var passed []int32
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		spans, times := s.link.uncovered.times, b.Columns[place]
		if len(s.given) > 0 || len(spans) == 1 && spans[0] == wallclock.Always {
			return rows, nil
		}
		var last wallclock.Span // that has had a row
		passed = passed[:0]
		for _, row := range rows {
			at := times.Ints[row]
			if times.Nulls[row] {
				at = rollup.NoTime
			}
			if !last.Holds(at) {
				next := sort.Search(len(spans), func(i int) bool { return spans[i].End > at })
				if next == len(spans) || spans[next].Start > at {
					continue
				}
				last = spans[next]
			}
			passed = append(passed, row)
		}
		return passed, nil
	}
}

// nextGiven returns nil once none is left that passes the filter.
func (s *scan) nextGiven() (_ *vector.Batch, err error) {
	for len(s.given) > 0 {
		s.raw, s.ends = s.raw[:0], append(s.ends[:0], 0)
		for _, row := range s.given[:min(len(s.given), vector.BatchRows)] {
			s.raw = append(s.raw, row...)
			s.ends = append(s.ends, len(s.raw))
		}
		s.batch.Reset(len(s.ends) - 1)
		s.rows.CountRead(s.batch.Len)
		if s.batch.Rows, err = s.filter(s.batch.Rows); err == nil {
			err = s.decode(s.late, s.batch.Rows)
		}
		if s.given = s.given[s.batch.Len:]; err != nil {
			return nil, err
		} else if len(s.batch.Rows) > 0 {
			return &s.batch, nil
		}
	}
	return nil, nil
}
