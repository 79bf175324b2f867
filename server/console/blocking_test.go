package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cqsql/cqsql/server/rest"
)

func TestBlockingChains(t *testing.T) {
	// "b>a" says that b waits for a. A link is drawn as a dash for each level, its id, and how many it holds up.
	for waits, want := range map[string]string{
		"":                "",
		"b>a":             "a1 -b0",
		"d>b b>a c>a":     "a3 -b1 --d0 -c0",
		"a>b b>c":         "c2 -b1 --a0",
		"b>a d>c":         "a1 -b0 | c1 -d0",
		"a>b b>a":         "b1 -a0",
		"a>b b>a c>a d>c": "b3 -a2 --c1 ---d0",
	} {
		var locks, transactions []rest.Member
		for wait := range strings.FieldsSeq(waits) {
			waiter, blocker, _ := strings.Cut(wait, ">")
			locks = append(locks, rest.Member{"txId": waiter, "blockedByTxId": blocker}, rest.Member{"txId": waiter})
		}
		for _, id := range "abcde" {
			transactions = append(transactions, rest.Member{"id": string(id)})
		}
		var drawn []string
		for _, chain := range blockingChains(locks, transactions, nil) {
			var links []string
			for _, l := range chain {
				links = append(links, fmt.Sprint(strings.Repeat("-", l.Depth), l.TxID, l.Blocks))
			}
			drawn = append(drawn, strings.Join(links, " "))
		}
		require.Equal(t, want, strings.Join(drawn, " | "), waits)
	}
}
