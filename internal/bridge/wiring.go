package bridge

import (
	"log/slog"
	"net/http"
	"time"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/approval"
	"agentgram/internal/bridge/attached"
	"agentgram/internal/bridge/auth"
	"agentgram/internal/bridge/background"
	"agentgram/internal/bridge/backoff"
	"agentgram/internal/bridge/command"
	"agentgram/internal/bridge/desk"
	"agentgram/internal/bridge/files"
	"agentgram/internal/bridge/host"
	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/notice"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/pair"
	"agentgram/internal/bridge/progress"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/provider/telegram"
	"agentgram/internal/bridge/queue"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/route"
	"agentgram/internal/bridge/server"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/status"
	"agentgram/internal/bridge/sweep"
	"agentgram/internal/bridge/tools"
	"agentgram/internal/bridge/transmit"
	"agentgram/internal/bridge/watcher"
	"agentgram/internal/bridge/wirechannel"
)

// parts are the pieces that several others need. It exists only while Start runs: each piece is
// given the few others that it uses, and never this.
type parts struct {
	config    Config
	dir       state.Dir
	store     *state.Store
	log       *slog.Logger
	group     *background.Group
	tokens    auth.Tokens
	providers provider.Set

	sender    *outbox.Sender
	outbox    *outbox.Outbox
	downloads files.Downloads
	notices   notice.Notices
	approvals *approval.Approvals

	launcher   launch.Launcher
	sessions   *session.Manager
	listeners  *attached.Listeners
	queue      queue.Queue
	spawner    spawn.Spawner
	allowLists access.AllowLists

	router   route.Router
	watchers *watcher.Watchers
	decider  desk.Decider
	desks    *desk.Wires
}

// newParts builds against the flow of a message: first the way out, then the sessions, then the way in.
func newParts(config Config, store *state.Store, runtime remote.Runtime) *parts {
	p := &parts{
		config:    config,
		dir:       state.Dir(config.StateDir),
		store:     store,
		log:       store.RedactLog(config.Log),
		group:     background.NewGroup(),
		tokens:    auth.Tokens{Store: store, Owner: runtime.Token},
		providers: newProviders(config, store),
	}
	p.buildOutbound()
	p.buildSessions(runtime.URL())
	p.buildDesk()
	p.buildInbound()
	return p
}

func (p *parts) retries(longest time.Duration) backoff.Policy {
	return backoff.Policy{Clock: p.config.Clock, First: p.config.Limits.Retry, Longest: longest}
}

func (p *parts) buildOutbound() {
	limits := p.config.Limits
	p.sender = &outbox.Sender{Store: p.store, Providers: p.providers, Pace: limits.Pace}
	p.outbox = &outbox.Outbox{
		Store:    p.store,
		Sender:   p.sender,
		Retries:  p.retries(outbox.LongestPause),
		Attempts: limits.SendAttempts,
		Group:    p.group,
		Log:      p.log,
	}
	p.notices = notice.Notices{Outbox: p.outbox, Providers: p.providers}
	p.approvals = &approval.Approvals{
		Store:   p.store,
		Notices: p.notices,
		Private: []string{p.config.StateDir, p.config.RuntimeFile, p.config.Home.Config, p.config.Home.State},
		Timeout: limits.Approval,
	}
}

func (p *parts) buildSessions(bridgeURL string) {
	config := p.config
	p.downloads = files.Downloads{
		Store:     p.store,
		Dir:       p.dir,
		Providers: p.providers,
		Retries:   p.retries(time.Minute),
		MaxBytes:  config.Limits.FileBytes,
		Outbox:    p.outbox,
	}
	p.launcher = launch.Launcher{
		Store:       p.store,
		Adapters:    config.Adapters,
		Executable:  config.Executable,
		StateDir:    config.StateDir,
		RuntimeFile: config.RuntimeFile,
		Home:        config.Home,
	}

	sessionHost := host.Host{
		Processes: host.Processes{
			Store:     p.store,
			Dir:       p.dir,
			Launcher:  p.launcher,
			Guard:     host.TaskGuard{Home: config.Home, Executable: config.Executable, Clock: config.Clock},
			Tokens:    p.tokens,
			BridgeURL: bridgeURL,
		},
		Turns: host.Turns{
			Store:     p.store,
			Providers: p.providers,
			Downloads: p.downloads,
			Outbox:    p.outbox,
			Progress: progress.Reporter{
				Store:    p.store,
				Notices:  p.notices,
				Requests: p.approvals,
				After:    config.Limits.Progress,
			},
		},
		Approvals: p.approvals,
	}
	p.sessions = session.NewManager(p.store, sessionHost, config.Limits.Limits, p.log)

	p.listeners = attached.NewListeners(config.Clock)
	replies := attached.Replies{Store: p.store, Outbox: p.outbox, Group: p.group}
	p.queue = queue.Queue{Sessions: p.sessions, Listeners: p.listeners, Replies: replies}
	p.spawner = spawn.Spawner{Dir: p.dir, PerHour: config.Limits.SpawnsPerHour}
	p.allowLists = access.AllowLists{Sessions: p.sessions}
}

func (p *parts) buildDesk() {
	items := desk.Items{Store: p.store, Outbox: p.outbox, Providers: p.providers}
	p.decider = desk.Decider{Items: items, Home: p.config.Home, Retries: p.retries(time.Minute), Group: p.group}
	p.desks = &desk.Wires{
		Items:    items,
		Home:     p.config.Home,
		Interval: max(p.config.Limits.Retry, 50*time.Millisecond),
		Group:    p.group,
		Log:      p.log,
	}
}

func (p *parts) buildInbound() {
	p.router = route.Router{
		Providers: p.providers,
		Pairings: pair.Pairings{
			AllowLists: p.allowLists,
			Spawner:    p.spawner,
			Listeners:  p.listeners,
			Outbox:     p.outbox,
		},
		Approvals: p.approvals,
		Desk:      desk.Replies{Items: p.decider.Items, Decider: p.decider},
		Commands:  p.commands(),
		Ignored:   &route.IgnoredSenders{},
		Outbox:    p.outbox,
		Delivery:  route.Delivery{Pastes: p.pastes(), Spawner: p.spawner, Sessions: p.sessions},
		Group:     p.group,
	}

	p.watchers = &watcher.Watchers{
		Store: p.store,
		Chat:  watcher.Chat{Store: p.store, Providers: p.providers, Router: p.router},
		Wire: wirechannel.Channel{
			Store:          p.store,
			Home:           p.config.Home,
			Sandbox:        p.config.Sandbox,
			Sessions:       p.sessions,
			Queue:          p.queue,
			Spawner:        p.spawner,
			Outbox:         p.outbox,
			Log:            p.log,
			WakingsPerHour: p.config.Limits.WakingsPerHour,
			Interval:       p.config.Limits.Retry,
		},
		AllowLists: p.allowLists,
		Retries:    p.retries(watcher.LongestPause),
		Group:      p.group,
		Log:        p.log,
	}
}

func (p *parts) commands() command.Commands {
	work := command.Work{Store: p.store, Sessions: p.sessions, Requests: p.approvals, Queue: p.queue, Outbox: p.outbox}
	return command.Commands{
		Conversations: command.Conversations{Spawner: p.spawner, Work: work},
		Work:          work,
		Diffs:         command.Diffs{Store: p.store, Outbox: p.outbox, Group: p.group},
		Outbox:        p.outbox,
	}
}

func (p *parts) pastes() route.Pastes {
	return route.Pastes{
		Store:     p.store,
		Providers: p.providers,
		Intake:    route.Intake{Queue: p.queue, Approvals: p.approvals, Outbox: p.outbox},
		Group:     p.group,
		Wait:      p.config.Limits.Paste,
	}
}

func (p *parts) sweeper() sweep.Sweeper {
	return sweep.Sweeper{
		Store:  p.store,
		Dir:    p.dir,
		Memory: p.config.Limits.Memory,
		Caches: []sweep.Cache{p.listeners, p.sender},
		Log:    p.log,
	}
}

func (p *parts) inboundStatus() status.Inbound {
	return status.Inbound{Store: p.store, Providers: p.providers, Watchers: p.watchers, Ignored: p.router.Ignored}
}

func (p *parts) reporter() status.Reporter {
	return status.Reporter{Store: p.store, Sources: []status.Source{
		p.inboundStatus(),
		status.Accounts{Store: p.store, Providers: p.providers},
		status.Agents{Store: p.store, Launcher: p.launcher},
		status.Outbox{Store: p.store},
		p.desks,
	}}
}

func (p *parts) httpServer() *http.Server {
	inbound := server.Inbound{Store: p.store, Providers: p.providers, Router: p.router, Tokens: p.tokens, Log: p.log}

	handler := tools.Handler{Store: p.store, Tokens: p.tokens, Group: p.group, Log: p.log}
	wireTools := &wirechannel.Tools{Store: p.store, Home: p.config.Home, Log: p.log}
	return server.New(inbound, p.inboundStatus().Healthy, server.Tools{
		Tokens:  p.tokens,
		Owner:   tools.ForOwner(handler, p.ownerTools()...),
		Session: tools.ForSessions(handler, p.messageTools()),
		Wire:    wireTools.Server,
	})
}

func (p *parts) messageTools() tools.Messages {
	return tools.Messages{
		Contacts: transmit.Contacts{Store: p.store, Providers: p.providers},
		Transmitter: transmit.Transmitter{
			Store:           p.store,
			Providers:       p.providers,
			DefaultProvider: defaultProvider,
			Outbox:          p.outbox,
			Listeners:       p.listeners,
			Attachments: files.Attachments{
				Dir:      p.dir,
				Private:  []string{p.config.RuntimeFile, p.config.Home.Config, p.config.Home.State},
				MaxBytes: p.config.Limits.FileBytes,
			},
		},
	}
}

func (p *parts) ownerTools() []tools.Subject {
	fetcher := attached.Fetcher{
		Store:     p.store,
		Listeners: p.listeners,
		Downloads: p.downloads,
		Replies:   p.queue.Replies,
	}
	agentSettings := tools.AgentSettings{Store: p.store, Adapters: p.config.Adapters}
	watcherSettings := tools.WatcherSettings{
		Store:           p.store,
		Wire:            wirechannel.Settings{Store: p.store, Home: p.config.Home, Sandbox: p.config.Sandbox},
		Providers:       p.providers,
		DefaultProvider: defaultProvider,
		Agents:          agentSettings,
		Launcher:        p.launcher,
	}

	return []tools.Subject{
		p.messageTools(),
		tools.Inbox{Store: p.store, Fetcher: fetcher},
		tools.Outbox{Store: p.store, Outbox: p.outbox},
		tools.Agents{
			Store:    p.store,
			Settings: agentSettings,
			Spawner:  p.spawner,
			Sessions: p.sessions,
			Queue:    p.queue,
			Sweeper:  p.sweeper(),
		},
		tools.Bindings{Store: p.store, Providers: p.providers},
		tools.Watchers{Store: p.store, Settings: watcherSettings, Watchers: p.watchers, Sessions: p.sessions},
		tools.Endpoints{Store: p.store, Providers: p.providers, AllowLists: p.allowLists},
		tools.Pairing{Providers: p.providers, Agents: agentSettings, Launcher: p.launcher, Watchers: p.watchers},
		tools.Projects{Store: p.store, Agents: agentSettings},
		tools.Desk{Store: p.store, Providers: p.providers},
		tools.Status{Reporter: p.reporter()},
		tools.Credentials{Store: p.store, Providers: p.providers},
		tools.Telegram{Store: p.store, API: p.providers[telegram.Name].(*telegram.Provider)},
		tools.Imports{Store: p.store, Providers: p.providers},
	}
}
