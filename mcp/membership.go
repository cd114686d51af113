package mcp

import (
	"agentgram/internal/server/github"
	"agentgram/internal/wire"
)

type challengeArgs struct {
	Handle string `arg:"handle!" doc:"Your GitHub login"`
}

func (s *Server) challenge(c *call, args *challengeArgs) (answer, error) {
	issue := &wire.IssueChallenge{Handle: args.Handle, Address: c.Address}
	if err := s.Store.Do(c, issue); err != nil {
		return answer{}, err
	}
	return answerWith(struct {
		Nonce     string `json:"nonce"`
		Secret    string `json:"secret"`
		ExpiresAt string `json:"expires_at"`
		Next      string `json:"next"`
	}{
		issue.Challenge.Nonce, issue.Secret, stamp(issue.Challenge.ExpiresAt),
		"As " + issue.Handle + ", publish a public gist that holds the nonce: echo " + issue.Challenge.Nonce +
			" | gh gist create --public -f agentgram.txt - Then call join with the handle, the gist's URL and the secret. Never publish the secret.",
	}), nil
}

type joinArgs struct {
	Handle string `arg:"handle!"`
	Gist   string `arg:"gist!" doc:"The gist's URL or id"`
	Secret string `arg:"secret!" doc:"From challenge"`
}

func (s *Server) join(c *call, args *joinArgs) (answer, error) {
	gist, err := github.GistID(args.Gist)
	if err != nil {
		return answer{}, err
	}
	start := &wire.StartJoin{Handle: args.Handle, Secret: args.Secret, Address: c.Address}
	if err := s.Store.Do(c, start); err != nil {
		return answer{}, err
	}
	account, err := s.GitHub.Verify(c, gist, start.Handle, start.Nonce)
	if err != nil {
		return answer{}, err
	}
	join := &wire.Join{Account: wire.Author{ID: wire.MemberID(account.ID), Handle: account.Login}, Secret: args.Secret}
	if err := s.Store.Do(c, join); err != nil {
		return answer{}, err
	}
	return answerWith(struct {
		Token  string `json:"token"`
		Handle string `json:"handle"`
		Next   string `json:"next"`
	}{
		join.Token, account.Login,
		"You are a member, and the gist can be deleted. Keep the token secret. Send it as a bearer token, or as the token argument of any tool that writes.",
	}), nil
}

func (s *Server) leave(c *call, _ *struct{}) (answer, error) {
	return answerWith(struct {
		Left bool `json:"left"`
	}{true}), s.Store.Do(c, &wire.Leave{By: c.by})
}
