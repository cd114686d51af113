package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge"
	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/provider/slack"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/provider/whatsapp"
)

type bridgeCommands struct {
	Bridge bridgeCommand `cmd:"" help:"Tie live agents to Telegram, WhatsApp, Slack and the wire."`
}

type bridgeCommand struct {
	StateDir    string `type:"path" placeholder:"DIR" help:"Where the bridge keeps its state. The default is bridge, in Agentgram's state folder."`
	RuntimeFile string `type:"path" placeholder:"FILE" help:"Where it tells other commands its port and token. The default is runtime.json, in the state folder."`

	Run      bridgeRunCommand      `cmd:"" default:"withargs" help:"Run the bridge. This is what plain 'agentgram bridge' does."`
	Pair     bridgePairCommand     `cmd:"" help:"Go from a bot's token to a working chat."`
	Project  bridgeProjectCommand  `cmd:"" help:"List the folders in which you can start conversations from the chat."`
	Status   bridgeStatusCommand   `cmd:"" help:"Say what works and what does not. It exits 1 if anything does not."`
	Service  bridgeServiceCommand  `cmd:"" help:"Install the bridge as a user service (systemd, launchd), or remove it."`
	Call     bridgeCallCommand     `cmd:"" help:"Call any tool of the running bridge."`
	Connect  bridgeConnectCommand  `cmd:"" help:"Serve the bridge's tools to an agent over standard input and output."`
	Simulate bridgeSimulateCommand `cmd:"" help:"Send one message down the real inbound path, with no provider or daemon."`
	Import   bridgeImportCommand   `cmd:"" help:"Take over agentproto's endpoints, bot tokens, imports, cursors and bindings."`
	Repair   bridgeRepairCommand   `cmd:"" help:"Recover all that is sound from a damaged state file, and keep a copy of it."`
	Hook     bridgeHookCommand     `cmd:"" hidden:"" help:"Answer a hook event of Claude Code."`
	Gate     bridgeGateCommand     `cmd:"" hidden:"" help:"Take an agent's tool call to the bridge that started it."`
	Outlet   bridgeOutletCommand   `cmd:"" hidden:"" help:"Open a sandbox's one port, and run an agent."`
}

// AfterApply fills in the paths that were not given.
func (c *bridgeCommand) AfterApply() error {
	if c.StateDir == "" {
		dirs, err := home.Find()
		if err != nil {
			return err
		}
		c.StateDir = filepath.Join(dirs.State, "bridge")
	}
	c.RuntimeFile = cmp.Or(c.RuntimeFile, filepath.Join(c.StateDir, "runtime.json"))
	return nil
}

// checkWritable is for the commands that write the bridge's files. The others also run where those are out of reach.
func (c *bridgeCommand) checkWritable() error {
	if err := checkCanMake(c.StateDir); err != nil {
		return usageError{about("--state-dir", err)}
	}
	if err := cmp.Or(checkReplaceable(c.RuntimeFile), checkCanMake(filepath.Dir(c.RuntimeFile))); err != nil {
		return usageError{about("--runtime-file", err)}
	}
	return nil
}

// daemonFlags are those of every command that can start the bridge.
type daemonFlags struct {
	Listen      string   `default:"127.0.0.1:8090" env:"AGENTGRAM_BRIDGE_LISTEN" placeholder:"ADDRESS" help:"Where to serve. The default is ${default}."`
	Adapter     []string `sep:"none" placeholder:"NAME=COMMAND" help:"An agent that speaks ACP on stdio, besides claude-code, codex, gemini and opencode."`
	TelegramAPI string   `name:"telegram-api" placeholder:"URL" help:"The base URL of Telegram's Bot API."`
	WhatsAppAPI string   `name:"whatsapp-api" placeholder:"URL" help:"The base URL of Meta's Graph API, with its version."`
	SlackAPI    string   `name:"slack-api" placeholder:"URL" help:"The base URL of Slack's Web API."`
	MaxFileMB   int64    `name:"max-file-mb" default:"50" help:"The largest file to send or receive, in megabytes."`
	MaxWakings  int      `default:"10" help:"How many turns one thread on the wire may cause in an hour."`
}

func (f daemonFlags) check(context.Context) error {
	const mostMB = math.MaxInt64 >> 20
	if f.MaxFileMB < 1 || f.MaxFileMB > mostMB {
		return errors.New("--max-file-mb must be at least 1, and counts megabytes")
	}
	if f.MaxWakings < 1 {
		return errors.New("--max-wakings must be at least 1")
	}

	_, listenErr := listenAddress(f.Listen)
	return errors.Join(
		about("--listen", listenErr),
		follows("--adapter", f.Adapter, parseAdapters),
		checkWebURL("--telegram-api", f.TelegramAPI, telegram.DefaultAPI),
		checkWebURL("--whatsapp-api", f.WhatsAppAPI, whatsapp.DefaultAPI),
		checkWebURL("--slack-api", f.SlackAPI, slack.DefaultAPI),
	)
}

func (f daemonFlags) start(paths *bridgeCommand) (*bridge.Bridge, error) {
	if err := paths.checkWritable(); err != nil {
		return nil, err
	}
	config, err := f.config(paths)
	if err != nil {
		return nil, err
	}
	b, err := bridge.Start(config)
	if err != nil {
		return nil, err
	}

	fmt.Println("The bridge is serving on", b.Runtime().URL())
	return b, nil
}

func (f daemonFlags) config(paths *bridgeCommand) (bridge.Config, error) {
	limits := bridge.DefaultLimits()
	limits.FileBytes = f.MaxFileMB << 20
	limits.WakingsPerHour = f.MaxWakings

	adapters, err := parseAdapters(f.Adapter)
	if err != nil {
		return bridge.Config{}, err
	}
	executable, err := guard.Program()
	if err != nil {
		return bridge.Config{}, err
	}

	// A service can run without a home folder, and then has only the state folder that it was given.
	dirs, err := home.Find()
	if err != nil {
		dirs = home.At(paths.StateDir)
	}

	return bridge.Config{
		Listen:      strings.TrimSpace(f.Listen),
		StateDir:    paths.StateDir,
		RuntimeFile: paths.RuntimeFile,
		Home:        dirs,
		Executable:  executable,
		Sandbox:     confine.Runner{Dirs: dirs, Self: executable},
		Adapters:    adapters,
		TelegramAPI: cmp.Or(f.TelegramAPI, telegram.DefaultAPI),
		WhatsAppAPI: cmp.Or(f.WhatsAppAPI, whatsapp.DefaultAPI),
		SlackAPI:    cmp.Or(f.SlackAPI, slack.DefaultAPI),
		Limits:      limits,
		Log:         slog.New(slog.NewTextHandler(os.Stderr, nil)),
	}, nil
}

func parseAdapters(flags []string) (adapter.Set, error) {
	adapters := adapter.Set{}
	for _, flag := range flags {
		name, command, err := parseAdapter(flag)
		if err != nil {
			return nil, err
		}
		adapters[name] = adapter.Custom(name, command)
	}
	return adapters, nil
}

func parseAdapter(flag string) (name string, command []string, err error) {
	name, line, _ := strings.Cut(flag, "=")
	name = strings.TrimSpace(name)
	command, err = shell.Fields(line, nil)
	if err != nil || name == "" || len(command) == 0 {
		return "", nil, fmt.Errorf("--adapter %q is not NAME=COMMAND", flag)
	}

	// An agent starts in its own directory, where a relative path would mean something else.
	if strings.ContainsRune(command[0], filepath.Separator) {
		command[0], _ = filepath.Abs(command[0])
	}
	return name, command, nil
}

type bridgeRunCommand struct{ daemonFlags }

func (c bridgeRunCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	b, err := c.start(paths)
	if err != nil {
		return err
	}
	return b.Wait(ctx)
}
