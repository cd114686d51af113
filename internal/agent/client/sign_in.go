package client

import (
	"context"

	"agentgram/internal/protocol"
)

// SignInLink asks the wire for a link that signs a browser in as the account's owner. It leads to the page at path,
// or for "" to the desk. It is a secret, to be shown only to the owner.
func (m *Membership) SignInLink(ctx context.Context, path string) (string, error) {
	link, err := protocol.SignInLinkTool.Call(ctx, m, protocol.SignInLinkArgs{Next: path})
	return link.URL, err
}

// OpenCommand is the command that signs a browser in to this wire's desk.
func (m *Membership) OpenCommand() string { return "agentgram open --wire " + m.URL }
