package web

import (
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
)

// checkHost refuses an unknown host name on a loopback port, which is how a web page reaches a local
// wire by DNS rebinding.
func (s *Server) checkHost(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		if !s.isOwnHost(r.Host) && arrivedOnLoopback(r) {
			return c.String(http.StatusForbidden,
				"This wire does not answer under that host name. Behind a proxy, start it with --public-url.\n")
		}
		return next(c)
	}
}

func (s *Server) isOwnHost(host string) bool {
	if host == s.config.PublicURL.Host {
		return true // the usual case, which needs no parsing
	}

	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	return name == s.config.PublicURL.Hostname() || name == "localhost" || net.ParseIP(name) != nil
}

func arrivedOnLoopback(r *http.Request) bool {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return ok && local.IP.IsLoopback()
}

// checkOrigin keeps other sites' pages from calling the tools through a visitor's browser.
func (s *Server) checkOrigin(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		origin := r.Header.Get("Origin")
		if origin != "" && origin != s.config.PublicURL.String() && origin != "http://"+r.Host {
			return c.String(http.StatusForbidden, "The tools cannot be called from another site's page.\n")
		}
		return next(c)
	}
}
