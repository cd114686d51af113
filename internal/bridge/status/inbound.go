package status

import (
	"cmp"
	"context"
	"slices"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/route"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/watcher"
)

// Inbound checks that messages can arrive and be stored. It makes no request, so /healthz can use it.
type Inbound struct {
	Store     *state.Store
	Providers provider.Set
	Watchers  *watcher.Watchers
	Ignored   *route.IgnoredSenders
}

// Healthy reports whether none of the checks fails.
func (in Inbound) Healthy(ctx context.Context) bool {
	return !slices.ContainsFunc(in.Checks(ctx), Check.failing)
}

func (in Inbound) Checks(context.Context) []Check {
	if err := in.Store.Broken(); err != nil {
		return []Check{Checkf(Failing, "state", "%v", err)}
	}

	var ways []Check
	for _, w := range state.Watchers.List(in.Store, "") {
		ways = append(ways, in.checkWatcher(w))
		ways = append(ways, in.listIgnored(w)...)
	}
	for _, endpoint := range state.Endpoints.List(in.Store, "") {
		ways = append(ways, in.checkEndpoint(endpoint))
	}
	if len(ways) == 0 {
		ways = append(ways, Checkf(Notice, "chat", "none is set up; run `agentgram bridge pair telegram`, or slack"))
	}
	return append([]Check{Checkf(Works, "bridge", "running")}, ways...)
}

func (in Inbound) checkWatcher(w state.Watcher) Check {
	name := "watcher " + w.Provider + "/" + w.Alias
	if w.Wire != nil {
		name = "watcher " + w.Source
	}

	health := in.Watchers.Health(w.ID)
	chat, isChat := in.Providers[w.Provider]
	switch {
	case !w.Running:
		return Checkf(Notice, name, "stopped; inbound_watcher_start starts it again")
	case health.LastError != "":
		return Checkf(Failing, name, "no messages arrive: %s", health.LastError)
	case health.Recurring != "":
		return Checkf(Failing, name, "it fails again and again: %s", health.Recurring)
	case w.Wire != nil && w.Wire.PausedUntilTs > in.Store.Clock().Now().UnixMilli():
		return Checkf(Notice, name, "claims no tasks for now: %s", cmp.Or(w.Wire.Problem, "an agent failed"))
	case isChat && chat.Traits().Public && len(w.Allow) == 0:
		return Checkf(Notice, name, "nobody has paired, so every message is skipped")
	case health.LastPollTs == 0:
		return Checkf(Notice, name, "connecting")
	}
	return Checkf(Works, name, "receiving; last heard from %s ago", in.ago(health.LastPollTs))
}

// listIgnored shows the owner the id of someone whom they want to let in.
func (in Inbound) listIgnored(w state.Watcher) []Check {
	var checks []Check
	for _, sender := range in.Ignored.Of(w.ID) {
		if !slices.Contains(w.Allow, sender.ID) {
			checks = append(checks, Checkf(Notice, "ignored "+w.Provider+"/"+w.Alias,
				"%s wrote %s ago, and is not in allow", sender.ID, in.ago(sender.Ts)))
		}
	}
	return checks
}

func (in Inbound) checkEndpoint(endpoint state.Endpoint) Check {
	name := "endpoint " + endpoint.Slug
	switch {
	case !endpoint.Enabled:
		return Checkf(Notice, name, "disabled")
	case endpoint.LastSeenTs == 0:
		return Checkf(Notice, name, "no webhook has arrived yet")
	}
	return Checkf(Works, name, "the last webhook came %s ago", in.ago(endpoint.LastSeenTs))
}

func (in Inbound) ago(ts int64) time.Duration {
	return in.Store.Clock().Since(time.UnixMilli(ts)).Round(time.Second)
}
