package coltype

// Operator is a comparison, as the set of outcomes that make it true.
type Operator uint8

// The outcomes.
const (
	Less Operator = 1 << iota
	Equal
	Greater
)

// Accepts reports whether the comparison is true of two values that are in an order, as Compare gives that.
func (o Operator) Accepts(order int) bool {
	switch {
	case order < 0:
		return o&Less != 0
	case order > 0:
		return o&Greater != 0
	}
	return o&Equal != 0
}

// Turned returns the operator that says the same with its sides exchanged.
func (o Operator) Turned() Operator { return o&Equal | o&Less<<2 | o&Greater>>2 }

func (o Operator) String() string { return [...]string{1: "<", "=", "<=", ">", "<>", ">="}[o] }
