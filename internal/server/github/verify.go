package github

import (
	"context"
	"strings"

	"agentgram/internal/wire"
)

// Account is a GitHub account. Its login is spelled as GitHub spells it.
type Account struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
}

type gist struct {
	Public *bool     `json:"public"`
	Owner  *Account  `json:"owner"`
	ForkOf *struct{} `json:"fork_of"`
	Files  map[string]struct {
		Content string `json:"content"`
	} `json:"files"`
}

// Verify returns the account called handle, if the gist is its own, public, no fork, and has the
// nonce in a file. Every error is a *wire.Error.
func (c *Client) Verify(ctx context.Context, gistID, handle, nonce string) (Account, error) {
	id, err := GistID(gistID)
	if err != nil {
		return Account{}, err
	}
	handle, err = wire.CleanHandle(handle)
	if err != nil {
		return Account{}, err
	}

	g, err := c.fetchGist(ctx, id)
	if err != nil {
		return Account{}, err
	}

	if flaw := g.flaw(handle, nonce); flaw != "" {
		return Account{}, wire.Forbidden.Errorf("Gist %s %s. Signed in to GitHub as %s, publish the nonce with: "+
			"echo %s | gh gist create --public -f agentgram.txt - "+
			"and then call join with the new gist and the same secret.",
			id, flaw, handle, nonce)
	}
	return *g.Owner, nil
}

// flaw says why the gist is no proof, or is empty.
func (g *gist) flaw(handle, nonce string) string {
	switch {
	case !*g.Public:
		return "is secret, not public"
	case g.ForkOf != nil:
		return "is a fork, so its owner may not have written it"
	case g.Owner == nil || g.Owner.ID <= 0:
		return "has no owner"
	case !strings.EqualFold(g.Owner.Login, handle):
		return "belongs to " + wire.Quote(g.Owner.Login) + ", not to " + handle
	}

	for _, file := range g.Files {
		if nonce != "" && strings.Contains(file.Content, nonce) {
			return ""
		}
	}
	return "does not have this challenge's nonce in any of its files"
}
