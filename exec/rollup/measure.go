package rollup

import (
	"bytes"
	"cmp"
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/exec/aggregate"
	"github.com/cqsql/cqsql/exec/function"
	"github.com/cqsql/cqsql/internal/storage/codec"
	"github.com/cqsql/cqsql/internal/wallclock"
)

// measure is an aggregate of one column.
type measure struct {
	column
	method method
	kind   function.AggregateKind // for a sum: whether it is SUM or AVG

	// The best value is the one with the greatest time and then the greatest
	// rank, each inverted by flip. MIN and MAX have no time.
	order     codec.Order
	flip      uint64
	time      *codec.Field
	timeOrder codec.Order
}

type method uint8

const (
	countRows method = iota
	countValues
	sumSigned
	sumUnsigned
	sumFloats
	bestNumber
	bestBytes
)

// state is a measure's progress in one group.
type state struct {
	aggregate.Total // which counts the values that are not NULL for every measure
	best
}

// best is the value that MIN, MAX, FIRST or LAST has so far, and its time's rank.
type best struct {
	when, bits uint64
	bytes      []byte
}

func (q *query) compileMeasure(ctx *sql.Context, e sql.Aggregation) (m measure, ok bool) {
	args := e.Children()
	if len(args) == 0 || e.Window() != nil {
		return m, false
	}
	_, isCount := e.(*aggregation.Count)
	if literal, isLiteral := args[0].(*expression.Literal); isLiteral && isCount && literal.Val != nil {
		return measure{method: countRows}, true
	}
	if m.column, ok = q.column(args[0]); !ok {
		return m, false
	}
	switch e := e.(type) {
	case *aggregation.Count:
		m.method = countValues
		return m, true
	case *aggregation.Min:
		return m, m.chooseBest(math.MaxUint64)
	case *aggregation.Max:
		return m, m.chooseBest(0)
	case *function.Aggregate:
		if m.kind = e.Kind; e.Kind == function.Sum || e.Kind == function.Avg {
			return m, m.chooseSum(e.IsExact(ctx))
		}
		return m, q.chooseByTime(&m, args[1])
	}
	return m, false
}

func (m *measure) chooseSum(exact bool) bool {
	switch {
	case m.Class == coltype.Float:
		m.method = sumFloats
		return !exact
	case m.Form.IsSigned():
		m.method = sumSigned
	default:
		m.method = sumUnsigned
	}
	return exact && (m.Class == coltype.Integer || m.Class == coltype.Decimal)
}

func (m *measure) chooseBest(flip uint64) (ok bool) {
	m.flip, m.method = flip, bestNumber
	if m.order, ok = orderingOf(m.Type); ok {
		return true
	}
	m.method = bestBytes
	return m.Class == coltype.Text || m.Class == coltype.Binary || m.Class == coltype.WideDecimal
}

func (q *query) chooseByTime(m *measure, time sql.Expression) bool {
	c, ok := q.column(time)
	if !ok {
		return false
	}
	m.time = c.Field
	m.timeOrder, ok = orderingOf(c.Type)
	if m.kind == function.First {
		return ok && m.chooseBest(math.MaxUint64)
	}
	return ok && m.chooseBest(0)
}

func (m *measure) add(s *state, row []byte) {
	if m.method == countRows {
		s.Count++
		return
	}
	if m.IsNull(row) {
		return
	}
	switch m.method {
	case sumFloats:
		s.AddFloat(math.Float64frombits(m.Bits(row)))
		return
	case sumSigned:
		s.AddSigned(int64(m.Bits(row)))
		return
	case sumUnsigned:
		s.AddUnsigned(m.Bits(row))
		return
	case bestNumber, bestBytes:
		var when uint64
		if m.time != nil {
			if m.time.IsNull(row) {
				return
			}
			when = m.timeOrder.Rank(m.time.Bits(row)) ^ m.flip
		}
		if m.method == bestNumber {
			m.offerNumber(s, when, m.Bits(row))
		} else {
			m.offerBytes(s, when, m.Bytes(row))
		}
	}
	s.Count++
}

func (m *measure) offerNumber(s *state, when, value uint64) {
	if s.Count == 0 || when > s.when || when == s.when && m.order.Rank(value)^m.flip > m.order.Rank(s.bits)^m.flip {
		s.when, s.bits = when, value
	}
}

func (m *measure) offerBytes(s *state, when uint64, value []byte) {
	if s.Count == 0 || when > s.when || when == s.when && m.compareBytes(value, s.bytes) == 1-2*int(m.flip&1) {
		s.when, s.bytes = when, append(s.bytes[:0], value...)
	}
}

// compareBytes breaks a collation's ties, so that the answer does not depend on which worker came first.
func (m *measure) compareBytes(a, b []byte) int {
	return cmp.Or(m.Collator.Compare(encodings.BytesToString(a), encodings.BytesToString(b)), bytes.Compare(a, b))
}

func (m *measure) merge(s, other *state) {
	if other.Count == 0 {
		return
	}
	switch m.method {
	case bestNumber:
		m.offerNumber(s, other.when, other.bits)
	case bestBytes:
		m.offerBytes(s, other.when, other.bytes)
	}
	_ = s.Merge(&other.Total) // only a term that is no integer or float could fail
}

func (m *measure) result(ctx *sql.Context, s *state, zone *wallclock.Zone) (coltype.Value, error) {
	switch m.method {
	case countRows, countValues:
		return s.Count, nil
	case bestNumber, bestBytes:
		return m.Value(ctx, codec.Cell{Null: s.Count == 0, Bits: s.bits, Bytes: s.bytes}, zone)
	}
	total := s.Total
	total.Exact = m.method != sumFloats
	if t, ok := m.SQL.(sql.DecimalType); ok {
		total.Scale = t.Scale()
	}
	return m.kind.Of(&total)
}
