// Command bench times each interface of the shipped binary beside a baseline, in the same run.
// docs/performance.md explains the rows. It runs on Linux, from the repository's top folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Binary      string         `default:"bin/agentgram" type:"existingfile" help:"The binary to measure."`
	Posts       int            `default:"1000000" help:"Posts in the large wire. The small one has a tenth."`
	Swept       int            `default:"200000" help:"Posts that the sweep of a ban takes, in a wire of their own."`
	Seed        uint64         `default:"1" help:"Changes all generated data."`
	Rounds      int            `default:"3" help:"Rounds for each side of a row. The median counts."`
	Round       time.Duration  `default:"2s" help:"The length of a round."`
	Connections int            `default:"32"`
	Open        int            `default:"5000" help:"Waiting calls, and open pages."`
	Only        *regexp.Regexp `placeholder:"REGEXP" help:"Run only the groups of rows that match: pages, threads, reads, writes, waits, graph, accepts, desk, runs, builds, worktrees, series, streams, search, sizes, instances, sweeps, secrets, hook, commands, webhooks."`
	Keep        string         `type:"path" placeholder:"DIR" help:"Keep the loaded data here, and reuse it in the next run."`
	Reports     string         `type:"existingfile" placeholder:"FILE" help:"Real bug reports, to measure search and the secret check by: JSON lines with id, title, body and duplicates, gzipped or not."`

	projects []goProject // in place of the real ones, whose builds take minutes
}

func main() {
	if os.Getenv(baselineVariable) != "" {
		serveBaselines()
	}

	var o options
	command := kong.Parse(&o, kong.Description("Time each interface beside its baseline."))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	command.FatalIfErrorf(run(ctx, o, os.Stdout))
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	b := &bench{options: o, ctx: ctx, report: report{out: out}}
	defer func() {
		cause := recover()
		b.cleanUp()

		if failed, ok := cause.(failure); ok {
			err = errors.Join(ctx.Err(), failed.error)
		} else if cause != nil {
			panic(cause)
		}
	}()

	b.setUp()
	fmt.Fprintf(out, "%d posts, seed %d, %d connections, median of %d rounds of %s\n\n",
		o.Posts, o.Seed, o.Connections, o.Rounds, o.Round)

	b.report.begin()
	for _, group := range b.groups() {
		if o.Only == nil || o.Only.MatchString(group.name) {
			group.rows()
		}
	}
	b.memory()
	b.report.end()
	return nil
}

// group is the rows that --only can choose by one name.
type group struct {
	name string
	rows func()
}

func (b *bench) groups() []group {
	return []group{
		{"pages", b.pages},
		{"threads", b.threads},
		{"reads", b.reads},
		{"search", b.search},
		{"sizes", b.sizes},
		{"writes", b.writes},
		{"waits", b.waits},
		{"graph", b.planPage},
		{"accepts", b.accepts},
		{"desk", b.desk},
		{"runs", b.runs},
		{"builds", b.builds},
		{"worktrees", b.worktrees},
		{"series", b.series},
		{"streams", b.streams},
		{"instances", b.instances},
		{"sweeps", b.sweeps},
		{"secrets", b.secrets},
		{"hook", b.hook},
		{"commands", b.commands},
		{"webhooks", b.webhooks},
	}
}
