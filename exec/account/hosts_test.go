package account

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHostsAdmitWhatMySQLsDo(t *testing.T) {
	for pattern, want := range map[string][]string{
		"%":                    {"127.0.0.1", "::1", "10.1.2.3", "10.10.2.3", "::ffff:10.1.2.3"},
		"LocalHost":            {"127.0.0.1", "::1"},
		"10.1.%":               {"10.1.2.3"},
		"10.1_.2.3":            {"10.10.2.3"},
		"10.1.0.0/16":          {"10.1.2.3", "::ffff:10.1.2.3"},
		"10.1.0.0/255.255.0.0": {"10.1.2.3", "::ffff:10.1.2.3"},
		"10.1.2.3/16":          {},
	} {
		all := []string{"127.0.0.1", "::1", "10.1.2.3", "10.10.2.3", "::ffff:10.1.2.3"}
		assert.Equal(t, want, slices.DeleteFunc(all, func(host string) bool { return !hostMatches(pattern, host) }), pattern)
	}
	assert.ErrorContains(t, checkHost("10.0.0.0/255.0.255.0"), "write a network as")
}

func TestTheMostExactHostComesFirst(t *testing.T) {
	want := []string{"10.1.2.3", "10.1.2.0/24", "10.1.0.0/16", "10.1.2.0/255.255.255.0", "10.1.%", "10.%", "%"}
	got := slices.Sorted(slices.Values(want))
	slices.SortFunc(got, func(a, b string) int { return cmp.Compare(exactness(b), exactness(a)) })
	assert.Equal(t, want, got)
}
