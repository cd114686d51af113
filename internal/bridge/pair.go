package bridge

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/signature"
	"agentgram/internal/bridge/state"
)

const (
	pairingLifetime = 10 * time.Minute
	claudeCode      = "claude-code"
)

// PairArgs are the arguments of the tool telegram_bot_pair.
type PairArgs struct {
	Alias         string `json:"alias,omitempty"`
	Adapter       string `json:"adapter,omitempty" jsonschema:"claude-code unless given"`
	Cwd           string `json:"cwd"`
	Permissions   string `json:"permissions,omitempty" jsonschema:"ask (the default), deny or allow"`
	Attach        bool   `json:"attach,omitempty" jsonschema:"Pair with the conversation that is open in cwd, instead of starting one"`
	DeleteWebhook bool   `json:"delete_webhook,omitempty" jsonschema:"Remove the bot's webhook, which rules out polling"`
}

// PairOffer is its result.
type PairOffer struct {
	WatcherID string `json:"watcherId"`
	Bot       string `json:"bot"`
	Code      string `json:"code"`
	Link      string `json:"link"`
	OfferedAt string `json:"offeredAt"`
	ExpiresAt string `json:"expiresAt"`
}

func (b *Bridge) pair(c call, args PairArgs) (offer PairOffer, err error) {
	bot := botArgs{args.Alias}
	agent, err := b.agent(cmp.Or(args.Adapter, claudeCode), agentOptions{Cwd: args.Cwd, Permissions: cmp.Or(args.Permissions, string(state.Ask))}, nil)
	if err == nil && !args.Attach {
		err = b.launcher().Check(c, agent.Adapter)
	}
	if err != nil {
		return offer, err
	}
	if offer.Bot, err = b.telegram.Username(c, bot.alias()); err != nil {
		return offer, fmt.Errorf("check the bot's token: %w", err)
	}
	hooked, err := b.telegram.HasWebhook(c, bot.alias())
	if hooked && !args.DeleteWebhook {
		return offer, errors.New("this bot delivers to a webhook, so it cannot be polled; pass --delete-webhook to remove that, or use another bot")
	} else if hooked {
		err = b.telegram.DeleteWebhook(c, bot.alias())
	}
	if err != nil {
		return offer, err
	}

	offer.OfferedAt = iso(now())
	pairing := state.Pairing{Code: rand.Text()[:codeLength], ExpiresTs: now() + pairingLifetime.Milliseconds(), Attach: args.Attach, Agent: agent}
	watcher, err := b.saveWatcher(bot.channel(), func(w *state.Watcher) error {
		w.Pairing, w.Mode, w.IntervalMs = &pairing, cmp.Or(w.Mode, state.Route), defaultPollMs
		return nil
	})
	offer.WatcherID, offer.Code, offer.ExpiresAt = watcher.ID, pairing.Code, iso(pairing.ExpiresTs)
	offer.Link = "https://t.me/" + offer.Bot + "?start=" + offer.Code
	return offer, err
}

// tryPairing binds the sender of the right code. A wrong one is met with silence, like anything
// else from a stranger.
func (b *Bridge) tryPairing(tx *state.Tx, a arrival) (verdict, bool) {
	if a.watcher == "" {
		return verdict{}, false
	}
	watcher, _ := state.Watchers.Get(tx, state.KeyOf(a.watcher))
	pairing, words := watcher.Pairing, strings.Fields(a.ownWords())
	if pairing == nil || pairing.ExpiresTs < now() || len(words) == 0 || signature.Match(strings.ToUpper(words[len(words)-1]), pairing.Code) != nil {
		return verdict{}, false
	}
	a.unseen(tx)
	person := &state.Person{Address: a.from, ID: a.Sender}
	before := watcher.Channel
	watcher.Pairing, watcher.Paired, watcher.PairedTs, watcher.AutoReply = nil, person, now(), true
	// Anyone let in earlier would otherwise get sessions as trusted as this one.
	watcher.Allow = []string{a.Sender}
	b.changeAllow(tx, before, watcher.Channel)
	tx.Restore(a.from)

	var sessionID, greeting string
	if cwd := pairing.Agent.Cwd; pairing.Attach {
		watcher.Mode, sessionID = state.Route, cmp.Or(b.listeners.latestIn(cwd), remote.ProjectSession(cwd))
		greeting = "Paired. What you write here goes to the conversation that is open on your computer."
	} else {
		session := b.newSession(pairing.Agent)
		session.Owner = person
		state.Sessions.Put(tx, state.KeyOf(session.ID), session)
		watcher.Mode, watcher.Agent, sessionID = state.RouteOrSpawn, pairing.Agent, session.ID
		greeting = "Paired. Write what you want done.\n\n/new starts a new conversation\n/stop interrupts the agent\n/status shows what it is doing"
	}
	state.Watchers.Put(tx, state.KeyOf(watcher.ID), watcher)
	bind(tx, state.Binding{Address: a.from, SessionID: sessionID, Person: a.Sender})
	b.post(tx, a.from, "", provider.Outgoing{Text: greeting})
	return verdict{Action: handled, SessionID: sessionID}, true
}

// pairedPerson is whoever paired last and is still let in, or nil.
func pairedPerson(tx *state.Tx) *state.Person { return pairedWatcher(tx).Paired }

func pairedWatcher(tx *state.Tx) (latest state.Watcher) {
	for _, watcher := range state.Watchers.Scan(tx, "") {
		if watcher.PairedTs > latest.PairedTs && slices.Contains(watcher.Allow, watcher.Paired.ID) {
			latest = watcher
		}
	}
	return latest
}

// fromPaired reports whether only the watcher's paired person can have written a turn. A turn
// does not say which member of a group wrote it.
func fromPaired(watcher state.Watcher, turn state.Turn) bool {
	person := watcher.Paired
	return person != nil && person.Address == turn.From && !turn.Untrusted && (person.ID == person.Contact || len(watcher.Allow) == 1)
}
