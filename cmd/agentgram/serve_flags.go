package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"strconv"

	"agentgram/internal/server/github"
	"agentgram/internal/wire"
	"agentgram/web"
)

func (c *serveCommand) check(ctx context.Context) error {
	address, listenErr := listenAddress(c.Listen)
	_, policyErr := c.policy()
	_, webErr := c.webConfig(cmp.Or(address, &net.TCPAddr{}), slog.New(slog.DiscardHandler))

	return errors.Join(
		about("--listen", listenErr),
		follows("--metrics-listen", c.MetricsListen, listenAddress),
		policyErr,
		webErr,
		c.databaseFlags.check(ctx),
	)
}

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
	gitHubAPI := cmp.Or(c.GitHubAPI, github.DefaultAPI)
	if err := checkWebURL("--github-api", gitHubAPI, github.DefaultAPI); err != nil {
		return web.Config{}, err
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
		GitHub:         github.New(gitHubAPI, c.GitHubToken),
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

type logLevel struct{ slog.Level }

func (l *logLevel) UnmarshalText(typed []byte) error {
	if err := l.Level.UnmarshalText(bytes.TrimSpace(typed)); err != nil {
		return fmt.Errorf("%q is not a level: use debug, info, warn or error", typed)
	}
	return nil
}
