package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"agentgram/internal/agent/home"
)

// Export writes the membership as one line for Import. It names its wire, so that the token
// cannot be filed under another by mistake.
func (w *Wire) Export(out io.Writer) error {
	member, err := w.member()
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(member)
}

// Import stores a membership that Export wrote, once its wire has accepted the token.
func Import(ctx context.Context, dirs home.Dirs, in io.Reader) (Membership, error) {
	text, err := readValue(in)
	if err != nil {
		return Membership{}, err
	}
	var member Membership
	if json.Unmarshal([]byte(text), &member) != nil || member.Wire == "" || member.Token == "" {
		return Membership{}, errors.New("standard input should be the line that `agentgram token export` printed")
	}
	w, err := Open(dirs, member.Wire)
	if err != nil {
		return Membership{}, err
	}
	defer w.Close()
	if err := w.Call(ctx, "heartbeat", map[string]string{"token": member.Token}, nil); err != nil {
		return Membership{}, fmt.Errorf("the token was not stored: %w", err)
	}
	return member, w.Keep(member.Handle, member.Token)
}
