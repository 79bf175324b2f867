package account

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"regexp"
	"strings"

	"github.com/cqsql/cqsql/internal/sqlerr"
)

// hostMatches reports whether the host part of an account's name admits a client's address.
func hostMatches(pattern, host string) bool {
	if strings.EqualFold(pattern, "localhost") && (host == "127.0.0.1" || host == "::1") {
		return true
	}
	if network, ok := networkOf(pattern); ok {
		address, err := netip.ParseAddr(host)
		return err == nil && network.Contains(address.Unmap())
	}
	wildcards := strings.NewReplacer("%", ".*", "_", ".")
	matched, err := regexp.MatchString("(?is)^"+wildcards.Replace(regexp.QuoteMeta(pattern))+"$", host)
	return err == nil && matched
}

// networkOf reads 10.1.0.0/16 or 10.1.0.0/255.255.0.0.
func networkOf(pattern string) (network netip.Prefix, ok bool) {
	first, rest, _ := strings.Cut(pattern, "/")
	network, _ = netip.ParsePrefix(pattern) // else it is not valid
	if mask, err := netip.ParseAddr(rest); err == nil && mask.Is4() {
		address, _ := netip.ParseAddr(first)
		if set := binary.BigEndian.Uint32(mask.AsSlice()); address.Is4() && bits.OnesCount32(set) == bits.LeadingZeros32(^set) {
			network = netip.PrefixFrom(address, bits.OnesCount32(set))
		}
	}
	return network, network.IsValid() && network == network.Masked()
}

// checkHost refuses a network that no client could be in.
func checkHost(pattern string) error {
	if _, ok := networkOf(pattern); !ok && strings.Contains(pattern, "/") {
		return sqlerr.New(sqlerr.WrongValue, "Incorrect host '%s': write a network as 10.1.0.0/16 or 10.1.0.0/255.255.0.0", pattern)
	}
	return nil
}

// exactness ranks hosts as MySQL does: a literal one, CIDR, a netmask, and then patterns by how much comes before a wildcard.
func exactness(pattern string) int {
	const netmask, cidr, literal = 1 << 10, 2 << 10, 3 << 10
	if network, ok := networkOf(pattern); ok {
		if _, mask, _ := strings.Cut(pattern, "/"); strings.Contains(mask, ".") {
			return netmask + network.Bits()
		}
		return cidr + network.Bits()
	}
	if at := strings.IndexAny(pattern, "%_"); at >= 0 {
		return at
	}
	return literal
}
