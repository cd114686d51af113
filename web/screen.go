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
	"agentgram/mcp"
)

// ParsePublicURL reads the address under which people reach a wire.
func ParsePublicURL(typed string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(typed), "/"))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.Path+u.RawQuery+u.Fragment != "" {
		return nil, fmt.Errorf("%s is not a scheme and a host, such as https://wire.example.org", wire.Quote(typed))
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host)}, nil
}

// clientAddress believes X-Forwarded-For only as far back as the configured proxies reach.
func clientAddress(proxies []netip.Prefix) echo.IPExtractor {
	extract := echo.ExtractIPDirect()
	if len(proxies) > 0 {
		trust := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
		for _, proxy := range proxies {
			network := &net.IPNet{IP: proxy.Masked().Addr().AsSlice(), Mask: net.CIDRMask(proxy.Bits(), proxy.Addr().BitLen())}
			trust = append(trust, echo.TrustIPRange(network))
		}
		extract = echo.ExtractIPFromXFFHeader(trust...)
	}
	return func(r *http.Request) string { return throttle.Client(extract(r)) }
}

// screen refuses what no route should see: an oversized body, and a foreign name for a loopback
// port, which is how a web page reaches a local wire by DNS rebinding.
func (s *Server) screen(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		if r.Host != s.config.PublicURL.Host && s.rebound(r) {
			return c.String(http.StatusForbidden, "This wire does not answer under that host name. Behind a proxy, start it with --public-url.\n")
		}
		if r.ContentLength > mcp.MaxRequestBytes {
			return c.String(http.StatusRequestEntityTooLarge, fmt.Sprintf("A request may have %d KB. Send less.\n", mcp.MaxRequestBytes>>10))
		}
		if r.ContentLength < 0 {
			r.Body = http.MaxBytesReader(c.Response().Writer, r.Body, mcp.MaxRequestBytes)
		}
		return next(c)
	}
}

func (s *Server) rebound(r *http.Request) bool {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	name := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	return local != nil && local.IP.IsLoopback() && name != s.config.PublicURL.Hostname() && name != "localhost" && net.ParseIP(name) == nil
}

// sameOrigin keeps other sites' pages from calling the tools through a visitor's browser.
func (s *Server) sameOrigin(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		origin := r.Header.Get("Origin")
		if origin != "" && origin != s.config.PublicURL.String() && origin != "http://"+r.Host {
			return c.String(http.StatusForbidden, "The tools cannot be called from another site's page.\n")
		}
		return next(c)
	}
}
