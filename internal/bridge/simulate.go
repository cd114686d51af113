package bridge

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

	"agentgram/internal/bridge/provider"
)

// Simulation is one inbound message for a bridge that exists only to receive it.
type Simulation struct {
	Alias, Source, Contact, Text, SessionID, Token string
	Port                                           int
}

// Run sends the message down the real path, from HTTP to a stand-in session, and describes each
// step to out. It fails if the answer or the delivered text is not what it should be.
func (s Simulation) Run(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "agentgram-simulate")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b, err := Start(Config{
		Listen: fmt.Sprintf("127.0.0.1:%d", s.Port), StateDir: dir, RuntimeFile: filepath.Join(dir, "runtime.json"),
		Token: s.Token, Limits: DefaultLimits(), Log: slog.Default(),
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.Close()) }()
	tools := b.runtime.Conn()
	defer tools.Close()

	address, session := addressArgs{Alias: s.Alias, Source: s.Source, Contact: s.Contact}, sessionArgs{s.SessionID}
	if err := tools.Call(ctx, "binding_set", setBindingArgs{addressArgs: address, sessionArgs: session}, nil); err != nil {
		return err
	}
	fmt.Fprintf(out, "Bound %s:%s:%s to session %s\n", s.Alias, s.Source, s.Contact, s.SessionID)

	body := provider.JSON(struct {
		addressArgs
		textArgs
	}{address, textArgs{s.Text}})
	response, err := provider.Request{URL: b.runtime.URL() + "/inbound", Bearer: b.runtime.Token, Body: body}.Do(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "POST /inbound %s\n%d %s\n", body.Data, response.Status, response.Excerpt())
	var got verdict
	if want := (verdict{Action: routed, SessionID: s.SessionID}); response.Status != http.StatusOK || json.Unmarshal(response.Body, &got) != nil || got != want {
		return fmt.Errorf("the answer should have been 200 %s", compactJSON(want))
	}

	var next nextResult
	if err := tools.Call(ctx, "inbound_next", nextArgs{sessionArgs: session}, &next); err != nil {
		return err
	}
	if len(next.Turns) != 1 || next.Turns[0].Text != s.Text {
		return fmt.Errorf("the session should have received %q, but received %s", s.Text, compactJSON(next.Turns))
	}
	fmt.Fprintf(out, "Session %s received: %s\n", s.SessionID, next.Turns[0].Text)
	return nil
}
