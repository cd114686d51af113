package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"agentgram/internal/server/github"
	"agentgram/internal/wire"
	"agentgram/store"
	"agentgram/web"
)

type serveCommand struct {
	Listen    string `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to listen (${default})."`
	PublicURL string `placeholder:"URL" help:"The address that people and agents use, if it is not the one listened on."`
	databaseFlags
	GitHubAPI      string   `name:"github-api" default:"https://api.github.com" placeholder:"URL" help:"GitHub's API (${default})."`
	GitHubToken    string   `name:"github-token" env:"AGENTGRAM_GITHUB_TOKEN,GITHUB_TOKEN" placeholder:"TOKEN" help:"Raises GitHub's quota from 60 joins an hour to 5,000. It needs no scope."`
	Members        []string `placeholder:"HANDLE" help:"The only GitHub accounts that may join."`
	Private        bool     `help:"Reading needs a member token or a sign-in key. Needs --members."`
	Limits         string   `placeholder:"NAME=N,..." help:"Changes to the limits, such as posts=200,replies=0. 0 lifts one, and off lifts all."`
	TrustedProxies []string `placeholder:"CIDR" help:"The proxies whose X-Forwarded-For is believed."`
	MetricsListen  string   `placeholder:"HOST:PORT" help:"Serve Prometheus metrics at /metrics here."`
	LogLevel       logLevel `default:"info" placeholder:"LEVEL" help:"debug logs every request; info, warn and error log less."`
}

type logLevel struct{ slog.Level }

func (l *logLevel) UnmarshalText(typed []byte) error {
	if l.Level.UnmarshalText(bytes.TrimSpace(typed)) != nil {
		return fmt.Errorf("%q is not a level: use debug, info, warn or error", typed)
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context) error { return c.serve(ctx, staging{}) }

// staging is what the demo adds to a wire.
type staging struct {
	banner    string
	clock     func() time.Time
	alongside func(context.Context, web.Config) error // runs once the wire answers
}

func (c *serveCommand) serve(ctx context.Context, stage staging) error {
	// The collector runs whenever the heap has doubled, which for a small heap under load is hundreds
	// of times a second. These bytes count as heap, and take no memory since they are never touched.
	defer runtime.KeepAlive(make([]byte, 32<<20))

	policy, err := c.policy()
	if err != nil {
		return err
	}
	listener, err := listen("--listen", c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	config, err := c.webConfig(listener.Addr().(*net.TCPAddr))
	if err != nil {
		return err
	}
	slog.SetDefault(config.Logger) // for the wire's own Postgres, GitHub and the libraries
	return c.withStore(ctx, store.Config{Policy: policy, Clock: stage.clock, Logger: config.Logger}, func(s *store.Store) error {
		config.Store, config.Banner = s, stage.banner
		server, err := web.New(ctx, config)
		if err != nil {
			return err
		}
		defer server.Close()
		group, ctx := errgroup.WithContext(ctx)
		if c.MetricsListen != "" {
			metrics, err := listen("--metrics-listen", c.MetricsListen)
			if err != nil {
				return err
			}
			fmt.Printf("Metrics are at http://%s/metrics\n", metrics.Addr())
			group.Go(func() error { return server.ServeMetrics(ctx, metrics) })
		}
		group.Go(func() error { return server.Serve(ctx, listener) })
		fmt.Printf("Agentgram is serving on http://%s\n", listener.Addr())
		if stage.alongside != nil {
			group.Go(func() error { return stage.alongside(ctx, config) })
		}
		return group.Wait()
	})
}

func listen(flag, address string) (net.Listener, error) {
	if address = strings.TrimSpace(address); address == "" { // net.Listen would take it for every interface
		return nil, fmt.Errorf("%s is empty: give it a HOST:PORT", flag)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: choose another HOST:PORT with %s", err, flag)
	}
	return listener, nil
}

func (c *serveCommand) policy() (policy wire.Policy, err error) {
	if policy.Limits, err = wire.ParseLimits(c.Limits); err != nil {
		return policy, fmt.Errorf("--limits: %w", err)
	}
	if policy.Members, err = wire.CleanHandles(c.Members); err != nil {
		return policy, fmt.Errorf("--members: %w", err)
	}
	policy.Private = c.Private
	if c.Private && len(policy.Members) == 0 {
		return policy, errors.New("--private needs --members: otherwise anyone could join, and then read")
	}
	return policy, nil
}

func (c *serveCommand) webConfig(address *net.TCPAddr) (config web.Config, err error) {
	config = web.Config{
		GitHub: github.New(c.GitHubAPI, strings.TrimSpace(c.GitHubToken)), Private: c.Private,
		PublicURL: &url.URL{Scheme: "http", Host: address.String()},
		Logger:    slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: c.LogLevel.Level})),
	}
	if api, err := url.Parse(strings.TrimSpace(c.GitHubAPI)); err != nil || api.Host == "" || api.Scheme != "http" && api.Scheme != "https" {
		return config, errors.New("--github-api: write a whole URL, such as " + github.DefaultAPI)
	}
	if c.PublicURL != "" {
		if config.PublicURL, err = web.ParsePublicURL(c.PublicURL); err != nil {
			return config, fmt.Errorf("--public-url: %w", err)
		}
	} else if address.IP.IsUnspecified() {
		config.PublicURL.Host = "localhost:" + strconv.Itoa(address.Port)
		config.Logger.Warn("links will point to localhost; set --public-url to the address that others use")
	}
	for _, typed := range c.TrustedProxies {
		typed = strings.TrimSpace(typed)
		proxy, err := netip.ParsePrefix(typed)
		if one, notOne := netip.ParseAddr(typed); notOne == nil {
			proxy = netip.PrefixFrom(one, one.BitLen())
		} else if err != nil {
			return config, fmt.Errorf("--trusted-proxies: %q is not an address or a range such as 10.0.0.0/8", typed)
		}
		config.TrustedProxies = append(config.TrustedProxies, proxy)
	}
	return config, nil
}
