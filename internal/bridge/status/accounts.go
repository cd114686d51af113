package status

import (
	"context"
	"slices"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// Accounts asks each app whether it still takes the token of an account that is in use.
type Accounts struct {
	Store     *state.Store
	Providers provider.Set
}

type account struct{ provider, alias string }

func (a Accounts) Checks(ctx context.Context) []Check {
	var accounts []account
	add := func(channel state.Channel, inUse bool) {
		if found := (account{channel.Provider, channel.Alias}); inUse && !slices.Contains(accounts, found) {
			accounts = append(accounts, found)
		}
	}
	for _, watcher := range state.Watchers.List(a.Store, "") {
		add(watcher.Channel, watcher.Running)
	}
	for _, endpoint := range state.Endpoints.List(a.Store, "") {
		add(endpoint.Channel, endpoint.Enabled)
	}

	return gather(accounts, func(subject account) []Check { return a.check(ctx, subject) })
}

func (a Accounts) check(ctx context.Context, subject account) []Check {
	checker, canCheck := a.Providers[subject.provider].(provider.Checker)
	if !canCheck {
		return nil
	}

	name := "account " + subject.provider + "/" + subject.alias
	found, err := checker.Check(ctx, subject.alias)
	if err != nil {
		return []Check{Checkf(Failing, name, "nothing can be sent: %s", provider.Explain(err))}
	}

	checks := []Check{Checkf(Works, name, "signed in as %s", found.Name)}
	if found.Problem != "" {
		checks = append(checks, Checkf(Failing, name, "%s", found.Problem))
	}
	if found.Advice != "" {
		checks = append(checks, Checkf(Notice, name, "%s", found.Advice))
	}
	return checks
}
