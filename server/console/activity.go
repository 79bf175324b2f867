package console

import (
	"slices"
	"strings"
	"sync"

	"github.com/cqsql/cqsql/catalog/coltype"
	"github.com/cqsql/cqsql/server/rest"
)

type activity struct {
	Queries           listing[rest.Member] `json:"queries"`
	Transactions      listing[rest.Member] `json:"transactions"`
	Blocking          listing[link]        `json:"blocking"`
	Waiting           int                  `json:"waiting"`
	OldestTransaction coltype.Value        `json:"oldestTransaction"` // its start
}

func readActivity(r *reading) activity {
	// Read together, they agree best, and a silent node is waited for only once.
	var queries, transactions, locks []rest.Member
	var reads sync.WaitGroup
	reads.Go(func() { queries = r.read(rest.Queries) })
	reads.Go(func() { transactions = r.read(rest.Transactions) })
	reads.Go(func() { locks = r.read(rest.Locks) })
	reads.Wait()

	a := activity{
		Queries: r.list(queries), Transactions: r.list(transactions),
		Blocking: listing[link]{Rows: []link{}}, Waiting: countBy(transactions, "state")["WAITING"],
	}
	if len(transactions) > 0 {
		a.OldestTransaction = transactions[0]["startTime"]
	}
	for _, chain := range blockingChains(locks, transactions, queries) {
		// A part of a chain would mislead, so it matches as a whole.
		matches := slices.ContainsFunc(chain, func(l link) bool {
			return r.filter.matches(l.labels()) || r.filter.matches(l.Transaction) || r.filter.matches(l.Query) || r.filter.matches(l.Wants)
		})
		for _, l := range chain {
			a.Blocking.add(l, matches)
		}
	}
	for _, query := range queries { // only now, as the filter looks at the whole text
		query["sql"] = clip(query.Text("sql"))
	}
	return a
}

// clip keeps a list of bulk INSERTs from costing megabytes at each poll.
func clip(text string) string {
	const maxBytes = 4 << 10
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
