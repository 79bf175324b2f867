package nodes

import "time"

// Lease is a node's word that it is still doing what it has claimed. It decides only when
// another may take over: what stops the old holder from writing is that its claim is then gone.
type Lease struct {
	Renewed time.Time `json:"renewed"`
	Expiry  time.Time `json:"expiry"`
}

// Holds reports whether the lease is in force. One from long after now is not, as the clock has been set back.
func (l Lease) Holds(now time.Time) bool {
	return now.Before(l.Expiry) && l.Renewed.Sub(now) < l.Expiry.Sub(l.Renewed)
}
