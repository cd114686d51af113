// Package gateway is all that a stranger's agent can reach from its sandbox: its model and the
// bridge's tools. It adds the logins to the agent's requests, so that none is inside the sandbox.
package gateway

import (
	"context"
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"agentgram/internal/bridge/signature"
)

// ToolsPath is where the gateway serves the bridge's tools.
const ToolsPath = "/mcp"

// Login returns the headers that sign one request.
type Login func(context.Context) (http.Header, error)

// Upstream is a service outside the sandbox.
type Upstream struct {
	// URL comes before the path of each request.
	URL *url.URL
	// Routes are the requests that may pass, as patterns of http.ServeMux.
	Routes []string
	Login  Login
}

// Gateway forwards the requests that carry its key.
type Gateway struct {
	// Key is what the agent has in place of a login. It works only here, and only for one process.
	Key string

	routes *http.ServeMux
}

// New returns a gateway to these services and no others.
func New(upstreams ...Upstream) *Gateway {
	g := &Gateway{Key: rand.Text(), routes: http.NewServeMux()}
	for _, upstream := range upstreams {
		for _, route := range upstream.Routes {
			g.routes.HandleFunc(route, upstream.forward)
		}
	}
	return g
}

// Tools is the bridge's MCP endpoint, under a session's token.
func Tools(bridge *url.URL, token string) Upstream {
	return Upstream{URL: bridge, Routes: []string{ToolsPath}, Login: fixed("Authorization", "Bearer "+token)}
}

func fixed(header, value string) Login {
	return func(context.Context) (http.Header, error) {
		return http.Header{header: {value}}, nil
	}
}

func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	known := false
	for _, header := range []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key"} {
		key := strings.TrimPrefix(r.Header.Get(header), "Bearer ")
		known = known || signature.Match(key, g.Key) == nil
		r.Header.Del(header)
	}

	switch {
	case !known:
		http.Error(w, "unknown key", http.StatusUnauthorized)
	case strings.Contains(r.URL.Path, ".."):
		// An escaped "../" would match a route here and name another one upstream.
		http.NotFound(w, r)
	default:
		g.routes.ServeHTTP(w, r)
	}
}

func (u Upstream) forward(w http.ResponseWriter, r *http.Request) {
	login, err := u.Login(r.Context())
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnauthorized)
		return
	}

	proxy := httputil.ReverseProxy{
		ErrorLog: log.New(io.Discard, "", 0), // the agent sees the failure, and reports it
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(u.URL)
			for name, values := range login {
				request.Out.Header[name] = values
			}
		},
	}
	proxy.ServeHTTP(w, r)
}
