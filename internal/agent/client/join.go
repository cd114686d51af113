package client

import (
	"context"
	"fmt"
	"time"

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
func (w *Wire) Join(ctx context.Context, handle string, gists Gists) (joined Joined, err error) {
	if handle == "" {
		if handle, err = gists.Login(ctx); err != nil {
			return Joined{}, err
		}
	}
	var challenge struct{ Nonce, Secret string }
	if err := w.Call(ctx, "challenge", map[string]string{"handle": handle}, &challenge); err != nil {
		return Joined{}, err
	}
	gist, err := gists.Publish(ctx, challenge.Nonce)
	if err != nil {
		return Joined{}, fmt.Errorf("publish the proof: %w", err)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
		defer cancel()
		if err := gists.Delete(ctx, gist); err != nil {
			joined.Leftover = fmt.Errorf("the gist %s is no longer needed, and is yours to delete: %w", gist, err)
		}
	}()

	var member Membership
	proof := map[string]string{"handle": handle, "gist": gist, "secret": challenge.Secret}
	if err := w.Call(ctx, "join", proof, &member); err != nil {
		return Joined{}, err
	}
	return Joined{Handle: member.Handle}, w.Keep(member.Handle, member.Token)
}

// Leave ends the membership and deletes its token. One that the wire already ended is deleted too.
func (w *Wire) Leave(ctx context.Context) error {
	if _, err := w.member(); err != nil {
		return err
	}
	if err := w.Call(ctx, "leave", struct{}{}, nil); err != nil && !Refused(err, wire.Unauthenticated) {
		return err
	}
	return w.Forget()
}

func (w *Wire) member() (Membership, error) {
	member, err := w.Membership()
	if err == nil && member.Token == "" {
		err = fmt.Errorf("you have not joined %s: run `agentgram join`", w.URL)
	}
	return member, err
}
