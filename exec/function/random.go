package function

import (
	"math/rand/v2"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

var randomFunctions = []definition{{"RAND", 0, 1, bindRandom, varying | neverNull, nil}}

// sequence is MySQL's, so that a seed picks the same sample.
type sequence struct{ first, second uint64 }

const sequenceModulus = 1<<30 - 1

func newSequence(seed uint32) *sequence {
	return &sequence{uint64(seed*0x10001+55555555) % sequenceModulus, uint64(seed*0x10000001) % sequenceModulus}
}

func (s *sequence) next() float64 {
	s.first = (3*s.first + s.second) % sequenceModulus
	s.second = (s.first + s.second + 33) % sequenceModulus
	return float64(s.first) / sequenceModulus
}

// bindRandom goes on from a constant seed, and begins anew for each row from any other.
func bindRandom(s *signature) (sql.Type, evaluator) {
	if len(s.args) == 0 {
		return types.Float64, func(*operands) Value { return rand.Float64() }
	}
	var numbers *sequence
	isConstant := IsConstant(s.args[0])
	return types.Float64, func(a *operands) Value {
		if numbers == nil || !isConstant {
			numbers = newSequence(uint32(convert(a, 0, a.optional(0), toInteger)))
		}
		return numbers.next()
	}
}
