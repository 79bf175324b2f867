package rollup

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function/aggregation"

	"github.com/cqsql/cqsql/catalog/coltype"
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
	order     ordering
	flip      uint64
	time      *codec.Field
	timeOrder ordering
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
	count     int64  // of the values that are not NULL
	low, high uint64 // a 128-bit sum; or the best value's Bits, and its time's rank
	floats    function.FloatSum
	best      []byte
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
		s.count++
		return
	}
	if m.IsNull(row) {
		return
	}
	switch m.method {
	case sumFloats:
		s.floats.Add(math.Float64frombits(m.Bits(row)))
	case sumSigned:
		value := m.Bits(row)
		s.add128(value, uint64(int64(value)>>63))
	case sumUnsigned:
		s.add128(m.Bits(row), 0)
	case bestNumber, bestBytes:
		var when uint64
		if m.time != nil {
			if m.time.IsNull(row) {
				return
			}
			when = m.timeOrder.rank(m.time.Bits(row)) ^ m.flip
		}
		if m.method == bestNumber {
			m.offerNumber(s, when, m.Bits(row))
		} else {
			m.offerBytes(s, when, m.Bytes(row))
		}
	}
	s.count++
}

func (s *state) add128(low, high uint64) {
	var carry uint64
	s.low, carry = bits.Add64(s.low, low, 0)
	s.high += high + carry
}

func (m *measure) offerNumber(s *state, when, value uint64) {
	if s.count == 0 || when > s.high || when == s.high && m.order.rank(value)^m.flip > m.order.rank(s.low)^m.flip {
		s.high, s.low = when, value
	}
}

func (m *measure) offerBytes(s *state, when uint64, value []byte) {
	if s.count == 0 || when > s.high || when == s.high && m.compareBytes(value, s.best) == 1-2*int(m.flip&1) {
		s.high, s.best = when, append(s.best[:0], value...)
	}
}

// compareBytes breaks a collation's ties, so that the answer does not depend on which worker came first.
func (m *measure) compareBytes(a, b []byte) int {
	return cmp.Or(m.Collator.Compare(encodings.BytesToString(a), encodings.BytesToString(b)), bytes.Compare(a, b))
}

func (m *measure) merge(s, other *state) {
	if other.count == 0 {
		return
	}
	switch m.method {
	case sumFloats:
		s.floats.Add(other.floats.Rounded)
		s.floats.Lost += other.floats.Lost
	case sumSigned, sumUnsigned:
		s.add128(other.low, other.high)
	case bestNumber:
		m.offerNumber(s, other.high, other.low)
	case bestBytes:
		m.offerBytes(s, other.high, other.best)
	}
	s.count += other.count
}

func (m *measure) result(ctx *sql.Context, s *state, zone *wallclock.Zone) (coltype.Value, error) {
	switch m.method {
	case countRows, countValues:
		return s.count, nil
	case bestNumber, bestBytes:
		return m.Value(ctx, codec.Cell{Null: s.count == 0, Bits: s.low, Bytes: s.best}, zone)
	}
	total := function.Total{Exact: m.method != sumFloats, Count: s.count, Float: s.floats}
	if total.Exact {
		var sum, low apd.BigInt
		sum.Lsh(sum.SetInt64(int64(s.high)), 64).Add(&sum, low.SetUint64(s.low))
		total.Decimal.Set(apd.NewWithBigInt(&sum, 0))
		if t, ok := m.SQL.(sql.DecimalType); ok {
			total.Decimal.Exponent = -int32(t.Scale())
		}
	}
	return total.Result(m.kind)
}
