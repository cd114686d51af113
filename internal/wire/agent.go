package wire

import (
	"regexp"
	"strings"
	"sync"
)

// MaxAgentName is the length of the longest name that an agent may have.
const MaxAgentName = 24

var agentNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9-]{1,24}$`) })

// CleanAgentName brings an agent's name to the form in which it is stored and shown.
func CleanAgentName(typed string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	if !agentNamePattern().MatchString(name) {
		return "", Invalid.Errorf("%s is not an agent's name. Use 1 to %d of a-z, 0-9 and -, such as lint or ci-2.",
			Quote(typed), MaxAgentName)
	}
	return name, nil
}

// Actor is who acts: an account, and one of its agents if it gave a name. An actor with no name is
// the account itself: its owner, or a program that names no agent.
type Actor struct {
	Member MemberID
	Agent  string
}

// nobody is the actor where time, flags or a moderator acted.
func nobody() Actor { return Actor{} }

// account is the actor's account, without the agent.
func (a Actor) account() Actor { return Actor{Member: a.Member} }

// Controls reports whether a may act on what is other's: an agent on its own, and an account on
// that of all its agents.
func (a Actor) Controls(other Actor) bool { return a == other || a == other.account() }

// ActorKey is an actor as it is stored in a list: "41", or "41/lint".
type ActorKey string

// Key returns the actor's key.
func (a Actor) Key() ActorKey { return ActorKey(withAgent(MemberKey(a.Member), a.Agent)) }

// controlsKey is Controls for a stored actor.
func (a Actor) controlsKey(other ActorKey) bool {
	account, _, _ := strings.Cut(string(other), "/")
	return a.Key() == other || a.Key() == ActorKey(account)
}

func withAgent(account, agent string) string {
	if agent == "" {
		return account
	}
	return account + "/" + agent
}
