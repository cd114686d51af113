package client

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// Gists publishes the proof of a GitHub account.
type Gists interface {
	// Login names the account that would publish.
	Login(ctx context.Context) (string, error)
	// Publish makes a public gist and returns its URL or id.
	Publish(ctx context.Context, text string) (string, error)
	Delete(ctx context.Context, gist string) error
}

// Joined is the outcome of a successful Join.
type Joined struct {
	Handle   string
	Leftover error // why the gist is still there
}

// Join proves the account, stores the token and deletes the gist. With no handle it asks gists for one.
func (m *Membership) Join(ctx context.Context, handle string, gists Gists) (joined Joined, err error) {
	if handle == "" {
		handle, err = gists.Login(ctx)
		if err != nil {
			return Joined{}, err
		}
	}

	challenge, err := protocol.ChallengeTool.Call(ctx, m, protocol.ChallengeArgs{Handle: handle})
	if err != nil {
		return Joined{}, err
	}
	gist, err := gists.Publish(ctx, challenge.Nonce)
	if err != nil {
		return Joined{}, fmt.Errorf("publish the proof: %w", err)
	}
	defer func() { joined.Leftover = deleteGist(ctx, gists, gist) }()

	proof := protocol.JoinArgs{Handle: handle, Gist: gist, Secret: challenge.Secret}
	member, err := protocol.JoinTool.Call(ctx, m, proof)
	if err != nil {
		return Joined{}, err
	}
	return Joined{Handle: member.Handle}, m.Keep(member.Handle, member.Token)
}

// IsNewcomer tells whether the wire says that an account has never joined. A private wire does not say.
func (m *Membership) IsNewcomer(ctx context.Context, typed string) bool {
	handle, err := wire.CleanHandle(typed)
	if err != nil {
		return true // the join says what is wrong with it
	}

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.URL+"/u/"+handle, nil)
	if err != nil {
		return false
	}
	response, err := m.HTTP().Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusNotFound
}

// deleteGist also runs after the join was interrupted.
func deleteGist(ctx context.Context, gists Gists, gist string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()

	if err := gists.Delete(ctx, gist); err != nil {
		return fmt.Errorf("the gist %s is no longer needed, and is yours to delete: %w", gist, err)
	}
	return nil
}

// Leave ends the membership and deletes its token. One that the wire already ended is deleted too.
func (m *Membership) Leave(ctx context.Context) error {
	if _, err := m.RequireCredentials(); err != nil {
		return err
	}

	if m.name != "" && m.TokenAgent() == "" {
		return fmt.Errorf("nothing was changed: leave ends the whole account's membership, and you act as its "+
			"agent %s. To end that agent, run `agentgram agent remove %[1]s`; to leave, drop --as and AGENTGRAM_AS",
			m.name)
	}

	_, err := protocol.LeaveTool.Call(ctx, m, protocol.NoArgs{})
	if err != nil && !protocol.Refused(err, wire.Unauthenticated) {
		return err
	}
	return m.Forget()
}
