package client

import (
	"cmp"
	"context"
	"strings"

	"agentgram/internal/agent/personal"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// As returns the membership under an agent's name, with a connection of its own. For "" it is the account itself,
// or the agent whose token this is.
func (m *Membership) As(typed string) (*Membership, error) {
	if strings.TrimSpace(typed) == "" {
		return m.named(""), nil
	}

	name, err := wire.CleanAgentName(typed)
	if err != nil {
		return nil, err
	}
	return m.named(name), nil
}

// ByDefaultAs is As for a name that nobody asked for. It gives way to an agent's token, also to one that is
// stored later.
func (m *Membership) ByDefaultAs(name string) *Membership {
	named := m.named(name)
	named.nameGivesWay = true
	return named
}

// Copy returns the same membership with a connection of its own.
func (m *Membership) Copy() *Membership { return m.named(m.name) }

func (m *Membership) named(name string) *Membership {
	named := &Membership{URL: m.URL, Dirs: m.Dirs, name: name, givenToken: m.givenToken}
	named.Client = protocol.NewClient(m.origin()+"/mcp", named.token)
	if m.IsPersonal() {
		named.Transport = personal.At(m.Dirs).Transport()
	}
	if name != "" {
		named.Header.Set(protocol.AgentHeader, name)
	}
	return named
}

// Agent is the name under which the membership acts, or "" for the account itself.
func (m *Membership) Agent() string { return cmp.Or(m.TokenAgent(), m.name) }

// TokenAgent is the agent whose token this is. It is "" for the account's token, and for none.
func (m *Membership) TokenAgent() string {
	token, _ := m.token() // a call reports what is wrong with it
	credential, _ := wire.ParseToken(token)
	return credential.Agent
}

type agentKey struct{}

// WithAgent has the calls that are made with the returned context act under another name, through whatever
// wraps their membership. A hold needs that, since it stays with the name that won it.
func WithAgent(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, agentKey{}, name)
}

// Send makes one call.
func (m *Membership) Send(ctx context.Context, request protocol.Request) (protocol.Response, error) {
	name := m.nameFor(ctx)
	if name == m.name {
		return m.Client.Send(ctx, request)
	}

	other := m.named(name)
	defer other.Close()
	return other.Client.Send(ctx, request)
}

// nameFor returns the name that goes with a call. Beside an agent's token, only one that was asked for does,
// so that the wire can say what is wrong with it.
func (m *Membership) nameFor(ctx context.Context) string {
	if m.TokenAgent() != "" {
		if m.nameGivesWay {
			return ""
		}
		return m.name
	}

	if name, ok := ctx.Value(agentKey{}).(string); ok {
		return name
	}
	return m.name
}

// Whoami asks the wire what the token stands for, and what the wire takes.
func (m *Membership) Whoami(ctx context.Context) (protocol.WhoamiResult, error) {
	return protocol.WhoamiTool.Call(ctx, m, protocol.NoArgs{})
}
