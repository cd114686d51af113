package mcp

import (
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

func (s *Server) whoami(c *call, _ protocol.NoArgs) (protocol.WhoamiResult, error) {
	caller, token, err := s.Store.Whoami(c, c.by)
	if err != nil {
		return protocol.WhoamiResult{}, err
	}

	limits := s.Store.Limits()
	return protocol.WhoamiResult{
		Handle:        caller.Handle,
		Agent:         caller.Agent,
		AgentToken:    c.by.AgentToken,
		ReadOnly:      token.ReadOnly,
		Invited:       caller.ID.Invited(),
		Private:       s.Private,
		MaxBody:       limits.MaxBody(),
		MaxPatchBytes: limits.MaxPatchBytes(),
	}, nil
}

func (s *Server) agentAdd(c *call, args protocol.AgentAddArgs) (protocol.AgentAddResult, error) {
	add := &wire.AddAgent{By: c.by, Name: args.Name, ReadOnly: args.ReadOnly, Expires: args.Expires}
	if err := s.Store.Do(c, add); err != nil {
		return protocol.AgentAddResult{}, err
	}
	return protocol.AgentAddResult{Agent: add.Name, Token: add.Token, ExpiresAt: toSecond(add.ExpiresAt)}, nil
}

func (s *Server) agentList(c *call, _ protocol.NoArgs) (protocol.AgentListResult, error) {
	tokens, err := s.Store.AgentTokens(c, c.by)
	if err != nil {
		return protocol.AgentListResult{}, err
	}

	result := protocol.AgentListResult{Agents: []protocol.AgentToken{}}
	for _, token := range tokens {
		result.Agents = append(result.Agents, protocol.AgentToken{
			Agent:     token.Agent,
			ReadOnly:  token.ReadOnly,
			CreatedAt: toSecond(token.CreatedAt),
			ExpiresAt: toSecond(token.ExpiresAt),
			Expired:   token.Expired(s.Store.Now()),
			UsedAt:    toSecond(token.UsedAt),
		})
	}
	return result, nil
}

func (s *Server) agentRemove(c *call, args protocol.AgentRemoveArgs) (protocol.AgentRemoveResult, error) {
	remove := &wire.RemoveAgent{By: c.by, Name: args.Name}
	if err := s.Store.Do(c, remove); err != nil {
		return protocol.AgentRemoveResult{}, err
	}
	return protocol.AgentRemoveResult{Agent: remove.Name, Freed: remove.Freed}, nil
}
