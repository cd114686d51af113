package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentgram/internal/bridge/launch"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

type serverArgs struct {
	Name      string `json:"name"`
	Transport string `json:"transport,omitempty" jsonschema:"stdio, http or sse"`
	Ref       string `json:"ref,omitempty" jsonschema:"Its URL, or for stdio its command line"`
	provider.Server
	CredentialRef string `json:"credentialRef,omitempty" jsonschema:"A stored credential to send as its bearer token"`
}

type contactArgs struct {
	Provider string `json:"provider,omitempty"`
	Alias    string `json:"alias,omitempty"`
	Source   string `json:"source,omitempty"`
	Contact  string `json:"contact_ref"`
}

type agentOptions struct {
	Cwd         string `json:"cwd,omitempty"`
	Label       string `json:"label,omitempty"`
	Permissions string `json:"permissions,omitempty" jsonschema:"What to do when the agent asks to use a tool: deny, ask (in the chat) or allow"`
}

type startArgs struct {
	Adapter string `json:"adapter" jsonschema:"claude-code, codex, gemini, opencode, or one added with --adapter"`
	agentOptions
	Prompt   string        `json:"prompt,omitempty"`
	Servers  []serverArgs  `json:"mcpServers,omitempty"`
	Contacts []contactArgs `json:"contacts,omitempty" jsonschema:"Whom it may write to before they are bound to it"`
}

type sessionArgs struct {
	SessionID string `json:"sessionId"`
}

// agent checks how a session is to be started, so that a mistake shows now and not at its first turn.
func (b *Bridge) agent(adapter string, o agentOptions, servers []serverArgs) (state.Agent, error) {
	agent := state.Agent{Adapter: adapter, Label: o.Label, Permissions: cmp.Or(state.Permissions(strings.ToLower(o.Permissions)), state.Deny)}
	if !slices.Contains([]state.Permissions{state.Deny, state.Ask, state.Allow}, agent.Permissions) {
		return agent, fmt.Errorf("permissions is deny, ask or allow, not %q", o.Permissions)
	}
	if adapter != "" {
		if _, err := b.config.Adapters.Find(adapter); err != nil {
			return agent, err
		}
	}
	if o.Cwd != "" {
		agent.Cwd, _ = filepath.Abs(o.Cwd)
		if info, err := os.Stat(agent.Cwd); err != nil || !info.IsDir() {
			return agent, fmt.Errorf("cwd %s is not a directory", agent.Cwd)
		}
	}
	for _, args := range servers {
		server, err := b.childServer(args)
		if err != nil {
			return agent, fmt.Errorf("MCP server %q: %w", args.Name, err)
		}
		agent.Servers = append(agent.Servers, server)
	}
	return agent, nil
}

func (b *Bridge) childServer(args serverArgs) (state.Server, error) {
	server := state.Server{Server: args.Server, Name: args.Name, CredentialRef: args.CredentialRef}
	server.Type = cmp.Or(args.Transport, args.Type)
	if words := strings.Fields(args.Ref); isWebURL(args.Ref) || server.Type == "http" || server.Type == "sse" {
		server.URL = cmp.Or(server.URL, args.Ref)
	} else if len(words) > 0 {
		server.Command, server.Args = words[0], append(words[1:], server.Args...)
	}
	if server.CredentialRef != "" {
		if _, ok := b.store.Credential(server.CredentialRef); !ok || checkName("", server.CredentialRef) != nil {
			return server, launch.MissingCredential(server.CredentialRef)
		}
		if server.URL == "" {
			return server, errors.New("a credentialRef becomes a header, so it needs a URL")
		}
	}
	return server, checkServer(server.Server)
}

func (b *Bridge) startAgent(c call, args startArgs) (result sessionArgs, err error) {
	agent, err := b.agent(args.Adapter, args.agentOptions, args.Servers)
	if err != nil {
		return result, err
	}
	for _, contact := range args.Contacts {
		agent.Contacts = append(agent.Contacts, provider.Address{
			Provider: strings.ToLower(contact.Provider), Alias: contact.Alias, Source: contact.Source, Contact: contact.Contact,
		})
	}
	s := b.newSession(agent)
	if err := state.Sessions.Save(b.store, state.KeyOf(s.ID), s); err != nil {
		return result, err
	}
	select {
	case err = <-b.sessions.Start(s.ID):
	case <-time.After(maxWait): // it waits for a slot, and gets its prompt then
	case <-c.Done():
	}
	return sessionArgs{s.ID}, cmp.Or(b.store.Update(func(tx *state.Tx) (stored error) {
		if err != nil {
			state.Sessions.Delete(tx, state.KeyOf(s.ID))
		} else if !provider.Blank(args.Prompt) {
			_, stored = b.enqueue(tx, s, state.Turn{Text: args.Prompt})
		}
		return stored
	}), err)
}

// withSession runs a change on a session that must exist.
func (b *Bridge) withSession(id string, change func(*state.Tx, state.Session) error) error {
	return b.store.Update(func(tx *state.Tx) error {
		s, ok := state.Sessions.Get(tx, state.KeyOf(id))
		if !ok {
			return fmt.Errorf("there is no session %q; agent_list shows them", id)
		}
		return change(tx, s)
	})
}

type promptArgs struct {
	sessionArgs
	Text string `json:"text"`
	Wait int    `json:"wait_seconds,omitempty" jsonschema:"At most 50"`
}

type promptResult struct {
	Queued bool    `json:"queued"`
	Answer *string `json:"answer,omitempty"`
	Error  string  `json:"error,omitempty"`
}

func (b *Bridge) promptAgent(c call, args promptArgs) (promptResult, error) {
	var finished <-chan session.Outcome
	forget := func() {}
	err := b.withSession(args.SessionID, func(tx *state.Tx, s state.Session) error {
		number, err := b.enqueue(tx, s, state.Turn{Text: args.Text})
		if err == nil {
			finished, forget = b.sessions.Await(s.ID, number)
		}
		return err
	})
	defer forget()
	result := promptResult{Queued: err == nil}
	if err != nil || args.Wait <= 0 {
		return result, err
	}
	select {
	case outcome := <-finished:
		if result.Error = outcome.Failure; result.Error != "" {
			return result, failure{result}
		}
		result.Answer = &outcome.Answer
	case <-deadline(args.Wait):
	case <-c.Done():
	}
	return result, nil
}

type sessionView struct {
	SessionID     string         `json:"sessionId"`
	Adapter       string         `json:"adapter,omitempty"`
	Label         string         `json:"label,omitempty"`
	Cwd           string         `json:"cwd,omitempty"`
	Alive         bool           `json:"alive"`
	Busy          bool           `json:"busy"`
	Queued        int            `json:"queued"`
	StartsAt      string         `json:"starts_at,omitempty"`
	SetAside      []setAsideView `json:"set_aside,omitempty"`
	SetAsideCount int            `json:"set_aside_count,omitempty"`
	LastError     string         `json:"last_error,omitempty"`
}

const setAsideShown = 10

type setAsideView struct {
	Text  string `json:"text"`
	Error string `json:"error"`
}

func (b *Bridge) viewSession(tx *state.Tx, s state.Session) sessionView {
	status := b.sessions.Status(s.ID)
	view := sessionView{
		SessionID: s.ID, Adapter: s.Adapter, Label: s.Label, Cwd: s.Cwd, LastError: s.LastError,
		Alive: status.Alive || s.Attached(), Busy: status.Busy, Queued: tx.Queued(s.ID),
	}
	if s.NotBeforeTs > now() {
		view.StartsAt = iso(s.NotBeforeTs)
	}
	for _, turn := range state.SetAside.Scan(tx, state.KeyOf(s.ID)) {
		if view.SetAsideCount++; view.SetAsideCount <= setAsideShown {
			// The first line alone, which for a turn from the wire holds no author's words.
			line, _, _ := strings.Cut(turn.Text, "\n")
			view.SetAside = append(view.SetAside, setAsideView{fmt.Sprintf("%.200s", line), turn.Error})
		}
	}
	return view
}

func (b *Bridge) listAgents(call, struct{}) ([]sessionView, error) {
	sessions := state.Sessions.List(b.store, "")
	slices.SortStableFunc(sessions, func(x, y state.Session) int { return cmp.Compare(x.CreatedTs, y.CreatedTs) })
	views := make([]sessionView, len(sessions))
	return views, b.store.View(func(tx *state.Tx) {
		for i, s := range sessions {
			current, _ := state.Sessions.Get(tx, state.KeyOf(s.ID))
			views[i] = b.viewSession(tx, current)
		}
	})
}

func (b *Bridge) stopAgent(_ call, args sessionArgs) (okResult, error) {
	return okResult{true}, b.withSession(args.SessionID, func(tx *state.Tx, s state.Session) error {
		if s.Attached() {
			return errors.New("the bridge did not start this session, so it cannot stop it; binding_delete stops its messages")
		}
		b.sessions.Stop(tx, s.ID)
		return nil
	})
}

type retryResult struct {
	Queued int `json:"queued"`
}

func (b *Bridge) retryAgent(_ call, args sessionArgs) (result retryResult, err error) {
	err = b.withSession(args.SessionID, func(tx *state.Tx, s state.Session) error {
		for key, turn := range state.SetAside.Scan(tx, state.KeyOf(s.ID)) {
			turn.Failures, turn.Error = 0, ""
			if _, err := b.enqueue(tx, s, turn); err != nil {
				return err
			}
			state.SetAside.Delete(tx, key)
			result.Queued++
		}
		return nil
	})
	return result, err
}
