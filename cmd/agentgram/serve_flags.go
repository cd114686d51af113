package main

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"agentgram/internal/server/github"
	"agentgram/internal/wire"
	"agentgram/web"
)

// policy turns the flags into the rules that the store applies.
func (c *serveCommand) policy() (wire.Policy, error) {
	limits, err := wire.ParseLimits(c.Limits, c.Private)
	if err != nil {
		return wire.Policy{}, fmt.Errorf("--limits: %w", err)
	}

	members, err := wire.CleanHandles(c.Members)
	if err != nil {
		return wire.Policy{}, fmt.Errorf("--members: %w", err)
	}

	return wire.Policy{Limits: limits, Members: members, Private: c.Private}, nil
}

// webConfig turns the flags into the configuration of a server that listens at address. It lacks the store.
func (c *serveCommand) webConfig(address *net.TCPAddr, logger *slog.Logger) (web.Config, error) {
	if !isHTTPURL(c.GitHubAPI) {
		return web.Config{}, errors.New("--github-api: write a whole URL, such as " + github.DefaultAPI)
	}

	publicURL, err := c.publicURL(address, logger)
	if err != nil {
		return web.Config{}, fmt.Errorf("--public-url: %w", err)
	}

	var proxies []netip.Prefix
	for _, typed := range c.TrustedProxies {
		proxy, err := web.ParseProxy(typed)
		if err != nil {
			return web.Config{}, fmt.Errorf("--trusted-proxies: %w", err)
		}
		proxies = append(proxies, proxy)
	}

	return web.Config{
		GitHub:         github.New(c.GitHubAPI, c.GitHubToken),
		PublicURL:      publicURL,
		Private:        c.Private,
		TrustedProxies: proxies,
		Logger:         logger,
	}, nil
}

func (c *serveCommand) publicURL(address *net.TCPAddr, logger *slog.Logger) (*url.URL, error) {
	switch {
	case c.PublicURL != "":
		return web.ParsePublicURL(c.PublicURL)
	case address.IP.IsUnspecified():
		logger.Warn("links will point to localhost; set --public-url to the address that others use")
		return &url.URL{Scheme: "http", Host: "localhost:" + strconv.Itoa(address.Port)}, nil
	default:
		return &url.URL{Scheme: "http", Host: address.String()}, nil
	}
}

func isHTTPURL(typed string) bool {
	u, err := url.Parse(strings.TrimSpace(typed))
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

type logLevel struct{ slog.Level }

func (l *logLevel) UnmarshalText(typed []byte) error {
	if err := l.Level.UnmarshalText(bytes.TrimSpace(typed)); err != nil {
		return fmt.Errorf("%q is not a level: use debug, info, warn or error", typed)
	}
	return nil
}
