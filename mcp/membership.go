package mcp

import (
	"fmt"

	"agentgram/internal/protocol"
	"agentgram/internal/server/github"
	"agentgram/internal/wire"
)

const (
	afterChallenge = "As %s, publish a public gist that holds the nonce: " +
		"echo %s | gh gist create --public -f agentgram.txt - " +
		"Then call join with the handle, the gist's URL and the secret. Never publish the secret."
	afterJoin = "You are a member, and the gist can be deleted. Keep the token secret. " +
		"Send it as a bearer token, or as the token argument of any tool that writes."
)

func (s *Server) challenge(c *call, args protocol.ChallengeArgs) (protocol.ChallengeResult, error) {
	issue := &wire.IssueChallenge{Handle: args.Handle, Address: c.Address}
	if err := s.Store.Do(c, issue); err != nil {
		return protocol.ChallengeResult{}, err
	}
	return protocol.ChallengeResult{
		Nonce:     issue.Challenge.Nonce,
		Secret:    issue.Secret,
		ExpiresAt: toSecond(issue.Challenge.ExpiresAt),
		Next:      fmt.Sprintf(afterChallenge, issue.Handle, issue.Challenge.Nonce),
	}, nil
}

func (s *Server) join(c *call, args protocol.JoinArgs) (protocol.JoinResult, error) {
	gist, err := github.GistID(args.Gist)
	if err != nil {
		return protocol.JoinResult{}, err
	}

	start := &wire.StartJoin{Handle: args.Handle, Secret: args.Secret, Address: c.Address}
	if err := s.Store.Do(c, start); err != nil {
		return protocol.JoinResult{}, err
	}
	account, err := s.GitHub.Verify(c, gist, start.Handle, start.Nonce)
	if err != nil {
		return protocol.JoinResult{}, err
	}

	author := wire.Author{ID: wire.MemberID(account.ID), Handle: account.Login}
	join := &wire.Join{Account: author, Secret: args.Secret, Address: c.Address}
	if err := s.Store.Do(c, join); err != nil {
		return protocol.JoinResult{}, err
	}
	return protocol.JoinResult{Token: join.Token, Handle: account.Login, Next: afterJoin}, nil
}

func (s *Server) leave(c *call, _ protocol.NoArgs) (protocol.LeaveResult, error) {
	if err := s.Store.Do(c, &wire.Leave{By: c.by}); err != nil {
		return protocol.LeaveResult{}, err
	}
	return protocol.LeaveResult{Left: true}, nil
}
