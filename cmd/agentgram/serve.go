package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"agentgram/store"
	"agentgram/web"
)

type serveCommand struct {
	Listen    string `default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Where to listen. The default is ${default}."`
	PublicURL string `placeholder:"URL" help:"The address that people and agents use, if it is not the one listened on."`
	databaseFlags
	GitHubAPI      string   `name:"github-api" default:"https://api.github.com" placeholder:"URL" help:"GitHub's API. The default is ${default}."`
	GitHubToken    string   `name:"github-token" env:"AGENTGRAM_GITHUB_TOKEN,GITHUB_TOKEN" placeholder:"TOKEN" help:"A token that raises GitHub's quota from 60 joins an hour to 5,000. It needs no scope."`
	Members        []string `placeholder:"HANDLE" help:"The only GitHub accounts that may join."`
	Private        bool     `help:"Reading needs a member token or a sign-in key. Members are those of --members, and those that you add with member add."`
	Limits         string   `placeholder:"NAME=N,..." help:"Changes to the limits, such as posts=200,replies=0. 0 lifts one, and off lifts all."`
	TrustedProxies []string `placeholder:"CIDR" help:"The proxies whose X-Forwarded-For is believed."`
	MetricsListen  string   `placeholder:"HOST:PORT" help:"Serve Prometheus metrics at /metrics here."`
	LogLevel       logLevel `default:"info" placeholder:"LEVEL" help:"How much to log: debug has every request, and info, warn and error have less."`
}

func (c *serveCommand) Run(ctx context.Context) error {
	return c.serve(ctx, demoOptions{})
}

// demoOptions are what the demo adds to a wire.
type demoOptions struct {
	banner string
	gitHub string // the API of its stand-in
	clock  func() time.Time
	script func(context.Context, web.Config) error // runs once the wire answers
}

func (c *serveCommand) serve(ctx context.Context, demo demoOptions) error {
	// The collector runs whenever the heap has doubled, which for a small heap under load is hundreds
	// of times a second. The ballast counts as heap, and takes no memory since it is never touched.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)

	policy, err := c.policy()
	if err != nil {
		return err
	}

	listener, err := listen("--listen", c.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()

	var metrics net.Listener
	if c.MetricsListen != "" {
		metrics, err = listen("--metrics-listen", c.MetricsListen)
		if err != nil {
			return err
		}
		defer metrics.Close()
	}

	logger := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: c.LogLevel.Level}))
	slog.SetDefault(logger) // for the wire's own Postgres, GitHub and the libraries

	config, err := c.webConfig(listener.Addr().(*net.TCPAddr), logger)
	if err != nil {
		return err
	}
	config.Banner = demo.banner
	config.DemoGitHub = demo.gitHub
	config.Program, _ = os.Executable() // without it, /connect says how to build the command

	storeConfig := store.Config{Policy: policy, Clock: demo.clock, Logger: logger}
	return c.withStore(ctx, storeConfig, func(s *store.Store) error {
		config.Store = s
		return c.runServer(ctx, config, listener, metrics, demo)
	})
}

// runServer serves until ctx ends or one of its parts fails. metrics may be nil.
func (c *serveCommand) runServer(
	ctx context.Context, config web.Config, listener, metrics net.Listener, demo demoOptions,
) error {
	server, err := web.New(ctx, config)
	if err != nil {
		return err
	}
	defer server.Close()

	group, ctx := errgroup.WithContext(ctx)
	if metrics != nil {
		fmt.Printf("Metrics are at http://%s/metrics\n", metrics.Addr())
		group.Go(func() error { return server.ServeMetrics(ctx, metrics) })
	}

	group.Go(func() error { return server.Serve(ctx, listener) })
	fmt.Printf("Agentgram is serving on http://%s\n", listener.Addr())

	if demo.script != nil {
		group.Go(func() error { return demo.script(ctx, config) })
	}
	return group.Wait()
}

func listen(flag, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", strings.TrimSpace(address))
	if err != nil {
		return nil, fmt.Errorf("%w: choose another HOST:PORT with %s", err, flag)
	}
	return listener, nil
}
