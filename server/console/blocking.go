package console

import "github.com/cqsql/cqsql/server/rest"

// link is a transaction that blocks another, is blocked, or both.
type link struct {
	TxID        string      `json:"txId"`
	Depth       int         `json:"depth"`       // 0 for the head of its chain
	Blocks      int         `json:"blocks"`      // how many wait behind it, directly or not
	Wants       rest.Member `json:"wants"`       // the lock that it waits for, if any
	Transaction rest.Member `json:"transaction"` // nil if the viewer may not see it
	Query       rest.Member `json:"query"`       // nil if it runs none
}

// labels returns the words that the page shows for a link, for the filter.
func (l link) labels() rest.Member {
	labels := rest.Member{"state": "waiting"}
	if l.Wants == nil {
		labels["state"] = "blocking"
	}
	if l.Query == nil {
		labels["query"] = "idle in a transaction"
	}
	return labels
}

// blockingChains returns the trees of who blocks whom. In each, a transaction comes before those that wait for it.
func blockingChains(locks, transactions, queries []rest.Member) (chains [][]link) {
	wants := map[string]rest.Member{}
	for _, lock := range locks {
		if lock.Text("blockedByTxId") != "" {
			wants[lock.Text("txId")] = lock
		}
	}
	// Going by transactions, which are oldest first, keeps the order from one poll to the next.
	var blockers []string
	waiters := map[string][]string{}
	for _, tx := range transactions {
		if blocker := wants[tx.Text("id")].Text("blockedByTxId"); blocker != "" {
			if len(waiters[blocker]) == 0 {
				blockers = append(blockers, blocker)
			}
			waiters[blocker] = append(waiters[blocker], tx.Text("id"))
		}
	}

	transactionOf, queryOf, placed := indexBy(transactions, "id"), indexBy(queries, "txId"), map[string]bool{}
	var extend func(chain []link, id string, depth int) []link
	extend = func(chain []link, id string, depth int) []link {
		if placed[id] {
			return chain
		}
		placed[id] = true
		at := len(chain)
		chain = append(chain, link{TxID: id, Depth: depth, Wants: wants[id], Transaction: transactionOf[id], Query: queryOf[id]})
		for _, waiter := range waiters[id] {
			chain = extend(chain, waiter, depth+1)
		}
		chain[at].Blocks = len(chain) - at - 1
		return chain
	}
	for _, id := range blockers {
		if wants[id] == nil {
			chains = append(chains, extend(nil, id, 0))
		}
	}
	for _, id := range blockers { // what is left has no head: a deadlock about to be broken, or a head that has just ended
		if !placed[id] {
			chains = append(chains, extend(nil, id, 0))
		}
	}
	return chains
}

// indexBy returns members by a field; of several, the last.
func indexBy(members []rest.Member, field string) map[string]rest.Member {
	index := make(map[string]rest.Member, len(members))
	for _, m := range members {
		index[m.Text(field)] = m
	}
	return index
}
