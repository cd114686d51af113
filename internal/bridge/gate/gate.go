// Package gate has the bridge decide on every tool call of an agent. A client raises a permission
// request only where its own settings want one, so the bridge also installs a hook, which brings
// each call here before it runs.
package gate

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/signature"
	"agentgram/internal/clock"
)

const (
	maxEvent = 10 << 20
	// hookWait is how long a client has to run the hook after its conversation opens.
	hookWait = 20 * time.Second
	refusal  = "This call was refused by the owner's permissions for this session."
	// refusalInWords comes before what the owner typed.
	refusalInWords = "This call was refused by the user, who wrote this to you instead:\n"
)

// StartEvent is the hook event with which a client shows that it runs the hook.
const StartEvent = "SessionStart"

// event is what a hook is given, in the form that Claude Code and Codex share.
type event struct {
	Name   string          `json:"hook_event_name"`
	Dir    string          `json:"cwd"`
	Tool   string          `json:"tool_name"`
	Input  json.RawMessage `json:"tool_input"`
	CallID string          `json:"tool_use_id"`
}

// Gate serves the hook of one agent process.
type Gate struct {
	// URL is for the hook's environment. It holds a secret.
	URL string

	unasked Unasked
	permit  session.Permit
	secret  string
	server  http.Server
	serving sync.WaitGroup
	// started is closed, by markStarted, once the hook has run.
	started     chan struct{}
	markStarted func()

	mu       sync.Mutex
	approved map[string]bool // by the client's id for the call
}

// Open starts a gate, which passes every call that is not in unasked to permit.
func Open(unasked Unasked, permit session.Permit) (*Gate, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}

	g := &Gate{
		unasked:  unasked,
		permit:   permit,
		secret:   rand.Text(),
		started:  make(chan struct{}),
		approved: map[string]bool{},
	}
	g.markStarted = sync.OnceFunc(func() { close(g.started) })
	g.URL = "http://" + listener.Addr().String() + "/" + g.secret
	g.server.Handler = http.HandlerFunc(g.serve)
	g.server.ReadHeaderTimeout = 10 * time.Second
	g.serving.Go(func() { _ = g.server.Serve(listener) })
	return g, nil
}

// Close stops the gate. A hook that cannot reach it refuses its call.
func (g *Gate) Close() {
	_ = g.server.Close()
	g.serving.Wait()
}

// AwaitHook waits until the client has shown that it runs the hook.
func (g *Gate) AwaitHook(ctx context.Context, clock clock.Clock) error {
	select {
	case <-g.started:
	case <-clock.After(hookWait):
	case <-ctx.Done():
		return ctx.Err()
	}
	return g.CheckHook()
}

// CheckHook fails unless the client has shown that it runs the hook.
func (g *Gate) CheckHook() error {
	select {
	case <-g.started:
		return nil
	default:
		return session.Final(errors.New("the agent did not run the bridge's hook, so it was stopped; " +
			"see whether its settings or environment turn hooks or plugins off"))
	}
}

// Approved reports whether a call was allowed here, so that nobody is asked twice when the client
// then raises a request of its own.
func (g *Gate) Approved(callID string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return callID != "" && g.approved[callID]
}

func (g *Gate) serve(w http.ResponseWriter, r *http.Request) {
	if signature.Match(r.URL.Path, "/"+g.secret) != nil {
		http.NotFound(w, r)
		return
	}

	var e event
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxEvent)).Decode(&e); err != nil {
		http.Error(w, "This call was refused, because it could not be read: "+err.Error(), http.StatusBadRequest)
		return
	}

	if e.Name == StartEvent {
		g.markStarted()
		return
	}

	decision := g.decide(r.Context(), e)
	switch {
	case decision.Allowed:
	case decision.Words != "":
		http.Error(w, refusalInWords+decision.Words, http.StatusForbidden)
	default:
		http.Error(w, refusal, http.StatusForbidden)
	}
}

func (g *Gate) decide(ctx context.Context, e event) session.Decision {
	// A read passes without being approved, so that the client still asks where the owner told it to.
	if g.unasked.reads(e) {
		g.record(e.CallID, false)
		return session.Decision{Allowed: true}
	}

	decision := session.Decision{Allowed: true}
	if !g.unasked.names(e.Tool) {
		decision = g.permit(ctx, session.Request{Title: e.Tool, Input: e.Input, TakesWords: true})
	}
	g.record(e.CallID, decision.Allowed)
	return decision
}

func (g *Gate) record(callID string, approved bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.approved[callID] = approved
}
