// Package simulate checks an installation: it sends one message from HTTP to a stand-in session,
// through a bridge that exists only for that.
package simulate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"

	"agentgram/internal/bridge"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/route"
	"agentgram/internal/protocol"
)

// Simulation is one inbound message.
type Simulation struct {
	Alias, Source, Contact, Text, SessionID, Token string
	Port                                           int
}

// request is both the arguments of binding_set and the body of POST /inbound.
type request struct {
	Alias     string `json:"alias"`
	Source    string `json:"source"`
	Contact   string `json:"contact_ref"`
	SessionID string `json:"sessionId,omitempty"`
	Text      string `json:"text,omitempty"`
}

// Run describes each step to out. It fails if the answer or the delivered text is not what it should be.
func (s Simulation) Run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "agentgram-simulate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	running, err := bridge.Start(bridge.Config{
		Listen:      fmt.Sprintf("127.0.0.1:%d", s.Port),
		StateDir:    dir,
		RuntimeFile: filepath.Join(dir, "runtime.json"),
		Token:       s.Token,
		Limits:      bridge.DefaultLimits(),
		Log:         slog.Default(),
	})
	if err != nil {
		return err
	}

	err = s.steps(ctx, running.Runtime(), out)
	return errors.Join(err, running.Close())
}

func (s Simulation) steps(ctx context.Context, runtime remote.Runtime, out io.Writer) error {
	tools := runtime.Conn()
	defer tools.Close()

	binding := request{Alias: s.Alias, Source: s.Source, Contact: s.Contact, SessionID: s.SessionID}
	if err := tools.Call(ctx, "binding_set", binding, nil); err != nil {
		return err
	}
	fmt.Fprintf(out, "Bound %s:%s:%s to session %s\n", s.Alias, s.Source, s.Contact, s.SessionID)

	if err := s.post(ctx, runtime, out); err != nil {
		return err
	}

	var next remote.NextResult
	if err := tools.Call(ctx, "inbound_next", remote.NextArgs{SessionID: s.SessionID}, &next); err != nil {
		return err
	}
	if len(next.Turns) != 1 || next.Turns[0].Text != s.Text {
		return fmt.Errorf("the session should have received %q, but received %s", s.Text, protocol.Encode(next.Turns))
	}
	fmt.Fprintf(out, "Session %s received: %s\n", s.SessionID, s.Text)
	return nil
}

func (s Simulation) post(ctx context.Context, runtime remote.Runtime, out io.Writer) error {
	body := provider.JSON(request{Alias: s.Alias, Source: s.Source, Contact: s.Contact, Text: s.Text})
	response, err := provider.Request{URL: runtime.URL() + "/inbound", Bearer: runtime.Token, Body: body}.Do(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "POST /inbound %s\n%d %s\n", body.Data, response.Status, response.Excerpt())

	var got route.Verdict
	_ = json.Unmarshal(response.Body, &got) // any other body differs from what is wanted
	want := route.Verdict{Action: route.Routed, SessionID: s.SessionID}
	if response.Status != http.StatusOK || got != want {
		return fmt.Errorf("the answer should have been 200 %s", protocol.Encode(want))
	}
	return nil
}
