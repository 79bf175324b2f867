package budget

import "context"

// Account is what one holder, such as an iterator, has of a budget. It reserves
// ahead, so that counting a row seldom touches what all queries share. It is for
// one goroutine, and its zero value allows everything.
type Account struct {
	budget         *Budget
	used, reserved int64
}

// Open returns an empty account with the budget of the statement that ctx belongs to.
func Open(ctx context.Context) Account { return Account{budget: Of(ctx)} }

// Add counts n more bytes, or fails with an error that names the limit.
func (a *Account) Add(n int64) error {
	const furthestAhead = 64 << 10
	if lacking := a.used + n - a.reserved; lacking > 0 {
		lacking += min(a.used, furthestAhead)
		if err := a.budget.Reserve(lacking); err != nil {
			return err
		}
		a.reserved += lacking
	}
	a.used += n
	return nil
}

// ShouldSpill reports whether memory is short, and the holder has more than its Share.
func (a *Account) ShouldSpill() bool {
	b := a.budget
	return b != nil && (b.Used() > b.limit/2 || b.pool.isCrowded()) && a.used > b.Share()
}

// Clear gives back all that is counted. The account can be used again.
func (a *Account) Clear() {
	if a.reserved > 0 {
		a.budget.Release(a.reserved)
	}
	a.used, a.reserved = 0, 0
}

// Used returns the bytes counted.
func (a *Account) Used() int64 { return a.used }
