// Package pair lets one person in with a one-time code, on any provider that can invite them.
package pair

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/attached"
	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/signature"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
)

const (
	codeLength = 12
	lifetime   = 10 * time.Minute

	greetingAttached = "Paired. What you write here goes to the conversation that is open on your computer."
	greetingSpawned  = "Paired. Write what you want done. %shelp shows the commands."
)

// Request asks for a code for one account.
type Request struct {
	Provider, Alias string
	// Agent is started for whoever pairs. With Attach, the conversation that is open in its folder is used instead.
	Agent  state.Agent
	Attach bool
	// TakeOver ends whatever else receives the account's messages.
	TakeOver bool
}

// Offer is a code, and how to send it. It works once the account's watcher holds its Pairing.
type Offer struct {
	provider.Invitation
	Account state.Channel
	Pairing state.Pairing
}

// NewOffer makes a code, and has the provider check that the account can receive it.
func NewOffer(ctx context.Context, providers provider.Set, r Request, now time.Time) (Offer, error) {
	p, err := providers.Find(r.Provider, provider.Pairs)
	if err != nil {
		return Offer{}, err
	}

	account := state.Channel{
		Provider: p.Traits().Name,
		Alias:    cmp.Or(r.Alias, p.Traits().DefaultAlias),
		Source:   p.Canonical(provider.Address{}).Source,
	}
	pairing := state.Pairing{
		Code:      rand.Text()[:codeLength],
		ExpiresTs: now.Add(lifetime).UnixMilli(),
		Attach:    r.Attach,
		Agent:     r.Agent,
	}

	invitation, err := p.Invite(ctx, account.Alias, pairing.Code, r.TakeOver)
	return Offer{Invitation: invitation, Account: account, Pairing: pairing}, err
}

// Matches reports whether a message ends with the code that a watcher is waiting for.
func Matches(tx *state.Tx, watcher state.Watcher, text string) bool {
	if watcher.Pairing == nil || watcher.Pairing.ExpiresTs < tx.Now() {
		return false
	}

	words := strings.Fields(text)
	return len(words) > 0 && signature.Match(strings.ToUpper(words[len(words)-1]), watcher.Pairing.Code) == nil
}

// Pairings completes pairings.
type Pairings struct {
	AllowLists access.AllowLists
	Spawner    spawn.Spawner
	Listeners  *attached.Listeners
	Outbox     *outbox.Outbox
}

// Complete makes the sender of a matching code the only person whom the watcher lets in. It returns
// the session that they are bound to.
func (p Pairings) Complete(tx *state.Tx, watcher state.Watcher, person state.Person, commandMark string) string {
	pairing := *watcher.Pairing
	before := watcher.Channel

	watcher.Pairing = nil
	watcher.Paired = &person
	watcher.PairedTs = tx.Now()
	watcher.AutoReply = true

	// Anyone let in earlier would otherwise get sessions as trusted as this one.
	watcher.Allow = []string{person.ID}
	p.AllowLists.Changed(tx, before, watcher.Channel)
	tx.Restore(person.Address)

	var sessionID, greeting string
	if pairing.Attach {
		cwd := pairing.Agent.Cwd
		watcher.Mode = state.Route
		sessionID = cmp.Or(p.Listeners.LatestIn(cwd), remote.ProjectSession(cwd))
		greeting = greetingAttached
	} else {
		session := p.Spawner.New(tx, pairing.Agent)
		session.Owner = &person
		state.Sessions.Put(tx, state.KeyOf(session.ID), session)

		watcher.Mode = state.RouteOrSpawn
		watcher.Agent = pairing.Agent
		sessionID = session.ID
		greeting = fmt.Sprintf(greetingSpawned, commandMark)
	}

	state.Watchers.Put(tx, state.KeyOf(watcher.ID), watcher)
	access.Bind(tx, state.Binding{Address: person.Address, SessionID: sessionID, Person: person.ID})
	p.Outbox.Say(tx, person.Address, "", greeting)
	return sessionID
}
