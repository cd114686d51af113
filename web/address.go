package web

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"agentgram/internal/server/throttle"
	"agentgram/internal/wire"
)

// ParsePublicURL reads the address under which people reach a wire.
func ParsePublicURL(typed string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(typed), "/"))
	if err != nil || !isOrigin(u) {
		return nil, fmt.Errorf("%s is not a scheme and a host, such as https://wire.example.org", wire.Quote(typed))
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host)}, nil
}

func isOrigin(u *url.URL) bool {
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	hasMore := u.User != nil || u.Path != "" || u.RawQuery != "" || u.Fragment != ""
	return isHTTP && u.Hostname() != "" && !hasMore
}

// ParseProxy reads a trusted proxy's address, or a range of addresses.
func ParseProxy(typed string) (netip.Prefix, error) {
	typed = strings.TrimSpace(typed)
	if address, err := netip.ParseAddr(typed); err == nil {
		return netip.PrefixFrom(address, address.BitLen()), nil
	}

	prefix, err := netip.ParsePrefix(typed)
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%q is not an address or a range such as 10.0.0.0/8", typed)
	}
	return prefix, nil
}

// clientAddress believes X-Forwarded-For only as far back as the configured proxies reach.
func clientAddress(proxies []netip.Prefix) echo.IPExtractor {
	extract := echo.ExtractIPDirect()
	if len(proxies) > 0 {
		extract = echo.ExtractIPFromXFFHeader(trustOnly(proxies)...)
	}
	return func(r *http.Request) string { return throttle.Client(extract(r)) }
}

// trustOnly also turns off the three kinds of address that Echo trusts by default.
func trustOnly(proxies []netip.Prefix) []echo.TrustOption {
	trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trust = append(trust, echo.TrustIPRange(&net.IPNet{
			IP:   proxy.Masked().Addr().AsSlice(),
			Mask: net.CIDRMask(proxy.Bits(), proxy.Addr().BitLen()),
		}))
	}
	return trust
}
