// Package throttle holds the limits that one instance keeps in memory: calls in a window of time,
// things open at once, and turns at work. A limit of zero lifts a window or slots.
package throttle

import (
	"net/netip"
	"strconv"
)

// Client is the key under which an IP address is counted. One IPv6 subscriber has a whole /64.
func Client(ip string) string {
	address, err := netip.ParseAddr(ip)
	if err != nil || address.Is4() {
		return ip
	}
	if address.Is4In6() {
		return address.Unmap().String()
	}
	return netip.PrefixFrom(address, 64).Masked().String()
}

// Account is the key under which an account is counted. No address has the same one.
func Account(id int64) string { return "@" + strconv.FormatInt(id, 10) }
