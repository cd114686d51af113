package wire

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MaxAgents bounds the agents of one account that have a token, and those that are listed as seen.
const MaxAgents = 100

// AddAgent gives one of the caller's agents a token of its own.
type AddAgent struct {
	By       Credential
	Name     string
	ReadOnly bool
	Expires  string // how long it lasts, such as 30d; empty for ever

	Token     string
	ExpiresAt time.Time
	lifetime  time.Duration
}

func (a *AddAgent) Clean(Policy) error {
	var f form
	clean(&f, &a.Name, CleanAgentName)
	lifetime, err := ParseLifetime(a.Expires)
	f.keep(err)

	a.lifetime = lifetime
	a.Token = NewToken(a.agent())
	return f.err
}

func (a *AddAgent) agent() Actor { return Actor{Member: a.By.Member, Agent: a.Name} }

func (a *AddAgent) Needs(n *Needs) {
	n.caller(a.By)
	n.AllTokens = append(n.AllTokens, a.By.Member)
}

func (a *AddAgent) Apply(l *Ledger) error {
	if err := l.admitTo(ToOwn, a.By); err != nil {
		return err
	}

	old := l.tokens[a.agent()]
	if old != nil && !old.Expired(l.Now) {
		return Conflict.Errorf(
			"The agent %s has a token already. For a new one, first run: agentgram agent remove %[1]s",
			a.Name,
		)
	}
	if old == nil && l.countAgentTokens(a.By.Member) >= MaxAgents {
		return Conflict.Errorf("An account may give %d agents a token. Remove one first.", MaxAgents)
	}

	if a.lifetime != 0 {
		a.ExpiresAt = l.Now.Add(a.lifetime)
	}
	l.tokens[a.agent()] = &Token{
		Actor:     a.agent(),
		Hash:      HashSecret(a.Token),
		ReadOnly:  a.ReadOnly,
		CreatedAt: l.Now,
		ExpiresAt: a.ExpiresAt,
	}
	return nil
}

// ParseLifetime reads how long a token lasts: a number of weeks or days, or a duration such as 12h or 90m.
// Empty is zero, for ever.
func ParseLifetime(typed string) (time.Duration, error) {
	const (
		day     = 24 * time.Hour
		longest = 3650 * day
	)
	text := strings.ToLower(strings.ReplaceAll(typed, " ", ""))
	if text == "" {
		return 0, nil
	}

	// Text that fits neither form leaves the lifetime at zero.
	lifetime, _ := time.ParseDuration(text)
	for suffix, unit := range map[string]time.Duration{"d": day, "day": day, "days": day, "w": 7 * day} {
		number, found := strings.CutSuffix(text, suffix)
		if n, err := strconv.ParseUint(number, 10, 12); found && err == nil {
			lifetime = time.Duration(n) * unit
		}
	}
	if lifetime <= 0 || lifetime > longest {
		return 0, Invalid.Errorf("%s is not a time that a token can last. Write it as 30d, 12h or 90m, up to 3650d.",
			Quote(typed))
	}
	return lifetime, nil
}

// RemoveAgent ends the token of one of the caller's agents, reopens its tasks and withdraws its open bids.
type RemoveAgent struct {
	By   Credential
	Name string
	Mark *string // of the token that the caller saw, if it must be that one

	Freed []ID

	unfinished bool
	continued  bool
	freedSoFar []ID // by the commits before this one
}

// Continue implements Piecemeal.
func (r *RemoveAgent) Continue() bool {
	r.continued = true
	r.freedSoFar = r.Freed
	return r.unfinished
}

func (r *RemoveAgent) Clean(Policy) (err error) {
	r.Name, err = CleanAgentName(r.Name)
	return err
}

func (r *RemoveAgent) agent() Actor { return Actor{Member: r.By.Member, Agent: r.Name} }

func (r *RemoveAgent) Needs(n *Needs) {
	n.caller(r.By)
	n.Tokens = append(n.Tokens, r.agent())
	n.Commitments = append(n.Commitments, r.agent())
}

func (r *RemoveAgent) Apply(l *Ledger) error {
	if err := l.admitTo(ToOwn, r.By); err != nil {
		return err
	}

	agent := r.agent()
	token := l.tokens[agent]
	if r.Mark != nil && !r.continued && (token == nil || token.Mark() != *r.Mark) {
		return Conflict.Errorf("The token of %s that you saw has ended already, so nothing was changed.", r.Name)
	}

	// An agent that only goes by a name has no token, but its tasks can be freed all the same.
	held := l.heldBy(agent)
	known := r.continued || token != nil || len(held) > 0 || len(l.openBidsOf(agent)) > 0
	if !known {
		return NotFound.Errorf("No agent called %s has a token or holds a task. See: agentgram agent list", r.Name)
	}

	r.Freed = slices.Clip(r.freedSoFar)
	for _, task := range held {
		r.Freed = append(r.Freed, task.ID)
	}
	delete(l.tokens, agent)
	r.unfinished = !l.freeWork(agent, r.By.Actor())
	l.changes.RemovedAgents = append(l.changes.RemovedAgents, agent)
	l.log(Event{Type: PresenceChanged, Member: agent.Member}, nil)
	return nil
}

func isAgentOf(member MemberID, holder Actor) bool {
	return holder.Member == member && holder.Agent != ""
}

func (l *Ledger) countAgentTokens(member MemberID) int {
	count := 0
	for holder := range l.tokens {
		if isAgentOf(member, holder) {
			count++
		}
	}
	return count
}

// endAgentTokens ends the tokens of all a member's agents. Its command must need AllTokens.
func (l *Ledger) endAgentTokens(member MemberID) {
	maps.DeleteFunc(l.tokens, func(holder Actor, _ *Token) bool { return isAgentOf(member, holder) })
}
