package tools

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/queue"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/spawn"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/sweep"
	"agentgram/internal/protocol"
)

// Agents are the tools for sessions.
type Agents struct {
	Store    *state.Store
	Settings AgentSettings
	Spawner  spawn.Spawner
	Sessions *session.Manager
	Queue    queue.Queue
	Sweeper  sweep.Sweeper
}

func (a Agents) register(r registry) {
	add(r, "agent_start", changes, a.start, "Start an agent session. It keeps its id and its history across restarts.")
	add(r, "agent_prompt", changes, a.prompt, "Queue a turn for a session, and optionally wait for its answer.")
	add(r, "agent_list", reads, a.list, "List the newest sessions, with their queues and last errors.")
	add(r, "agent_stop", changes, a.stop,
		"End a session's process and set its waiting turns aside. A later message starts it again.")
	add(r, "agent_retry", changes, a.retry, "Queue again the turns of a session that were set aside.")
	add(r, "agent_delete", changes, a.delete,
		"Delete a session, or all that are long unused, with their turns and the folders that the bridge made.")
}

// withSession runs a change on a session that must exist.
func (a Agents) withSession(id string, change func(*state.Tx, state.Session) error) error {
	return a.Store.Update(func(tx *state.Tx) error {
		s, found := state.Sessions.Get(tx, state.KeyOf(id))
		if !found {
			return fmt.Errorf("there is no session %q; agent_list shows them", id)
		}
		return change(tx, s)
	})
}

type contactArgs struct {
	Provider string `json:"provider,omitempty"`
	Alias    string `json:"alias,omitempty"`
	Source   string `json:"source,omitempty"`
	Contact  string `json:"contact_ref" arg:"short"`
}

type startArgs struct {
	Adapter string `json:"adapter" jsonschema:"claude-code, codex, gemini, opencode, or one added with --adapter"`
	agentOptions
	Prompt   string        `json:"prompt,omitempty" arg:"exact"`
	Servers  []serverArgs  `json:"mcpServers,omitempty"`
	Contacts []contactArgs `json:"contacts,omitempty" jsonschema:"Whom it may write to before they are bound to it"`
}

// start leaves no session behind if its process cannot be started.
func (a Agents) start(c call, args startArgs) (sessionArgs, error) {
	s, err := a.create(args)
	if err != nil {
		return sessionArgs{}, err
	}

	var failed error
	select {
	case failed = <-a.Sessions.Start(s.ID):
	case <-c.clock.After(protocol.MaxWait): // it waits for a slot, and gets its prompt then
	case <-c.Done():
	}

	if failed != nil {
		err := a.Store.Update(func(tx *state.Tx) error {
			tx.DeleteSession(s.ID)
			return nil
		})
		return sessionArgs{}, cmp.Or(err, failed)
	}

	if !provider.Blank(args.Prompt) {
		err = a.Store.Update(func(tx *state.Tx) error {
			_, err := a.Queue.Add(tx, s, state.Turn{Text: args.Prompt})
			return err
		})
	}
	return sessionArgs{SessionID: s.ID}, err
}

func (a Agents) create(args startArgs) (state.Session, error) {
	agent := state.Agent{Adapter: args.Adapter}
	if err := a.Settings.apply(&agent, args.agentOptions, args.Servers); err != nil {
		return state.Session{}, err
	}
	for _, contact := range args.Contacts {
		agent.Contacts = append(agent.Contacts, provider.Address{
			Provider: strings.ToLower(contact.Provider),
			Alias:    contact.Alias,
			Source:   contact.Source,
			Contact:  contact.Contact,
		})
	}

	var s state.Session
	err := a.Store.Update(func(tx *state.Tx) error {
		s = a.Spawner.New(tx, agent)
		state.Sessions.Put(tx, state.KeyOf(s.ID), s)
		return nil
	})
	return s, err
}

type promptArgs struct {
	sessionArgs
	textArgs
	Wait int `json:"wait_seconds,omitempty" arg:"signed" jsonschema:"At most 50"`
}

type promptResult struct {
	Queued bool    `json:"queued"`
	Answer *string `json:"answer,omitempty"`
	Error  string  `json:"error,omitempty"`
}

func (a Agents) prompt(c call, args promptArgs) (promptResult, error) {
	var finished <-chan session.Outcome
	forget := func() {}
	err := a.withSession(args.SessionID, func(tx *state.Tx, s state.Session) error {
		number, err := a.Queue.Add(tx, s, state.Turn{Text: args.Text})
		if err == nil {
			finished, forget = a.Sessions.Await(s.ID, number)
		}
		return err
	})
	defer forget()
	if err != nil || args.Wait <= 0 {
		return promptResult{Queued: true}, err
	}

	select {
	case ended := <-finished:
		if ended.Failure != "" {
			return promptResult{}, failure{promptResult{Queued: true, Error: ended.Failure}}
		}
		return promptResult{Queued: true, Answer: &ended.Answer}, nil
	case <-c.deadline(args.Wait):
	case <-c.Done():
	}
	return promptResult{Queued: true}, nil
}

func (a Agents) stop(_ call, args sessionArgs) (okResult, error) {
	err := a.withSession(args.SessionID, func(tx *state.Tx, s state.Session) error {
		if s.Attached() {
			return errors.New("the bridge did not start this session, so it cannot stop it; " +
				"binding_delete stops its messages")
		}
		a.Sessions.Stop(tx, s.ID)
		return nil
	})
	return okResult{OK: true}, err
}

type retryResult struct {
	Queued int `json:"queued"`
}

func (a Agents) retry(_ call, args sessionArgs) (retryResult, error) {
	var result retryResult
	err := a.withSession(args.SessionID, func(tx *state.Tx, s state.Session) (err error) {
		result.Queued, err = a.Queue.Retry(tx, s)
		return err
	})
	return result, err
}
