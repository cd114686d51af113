// Package launch turns a stored session into a process to start: it makes the session's folders,
// looks up its credentials and hands it to its adapter.
package launch

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/adapter"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/session"
	"agentgram/internal/bridge/state"
)

// Launcher prepares the processes of one bridge.
type Launcher struct {
	Store    *state.Store
	Adapters adapter.Set
	// Executable is the agentgram program.
	Executable  string
	StateDir    string
	RuntimeFile string
	Home        home.Dirs
}

// Request is a session to launch, with what only the running bridge knows about it.
type Request struct {
	Session  state.Session
	FilesDir string
	// BridgeURL and Token let the session reach the bridge's tools.
	BridgeURL string
	Token     string
	// OnWire gives it the wire's tools, unless it works for a stranger or on a task.
	OnWire bool
	// Task is set for a session that holds one.
	Task   *Task
	Permit session.Permit
}

// Task is what the guard adds to a session.
type Task struct {
	adapter.Task
	// Env is one variable, as NAME=value.
	Env string
	// Server has the wire's tools for the task's holder.
	Server state.Server
}

// Check reports what keeps an adapter from running, so that it shows before any session needs it.
func (l Launcher) Check(ctx context.Context, name string) error {
	found, err := l.Adapters.Find(name)
	if err != nil {
		return err
	}
	return found.Check(ctx)
}

// CheckForStrangers reports why an adapter may not work for strangers, if it may not.
func (l Launcher) CheckForStrangers(ctx context.Context, name string) error {
	found, err := l.Adapters.Find(name)
	if err != nil {
		return err
	}
	return found.CheckForStrangers(ctx, l.Executable)
}

// Launch prepares a session's process.
func (l Launcher) Launch(ctx context.Context, r Request) (session.Launch, error) {
	s := r.Session
	found, err := l.Adapters.Find(s.Adapter)
	if err != nil {
		return session.Launch{}, err
	}

	options := adapter.Options{
		Self:      l.Executable,
		Clock:     l.Store.Clock(),
		Env:       environment(r),
		BridgeURL: r.BridgeURL,
		Token:     r.Token,
		OnWire:    r.OnWire && !s.Stranger && r.Task == nil,
		Stranger:  s.Stranger,
		Permit:    r.Permit,
	}
	if err := l.makeFolders(&options, s, r.FilesDir); err != nil {
		return session.Launch{}, err
	}
	options.Servers, err = l.withCredentials(s.Servers)
	if err != nil {
		return session.Launch{}, err
	}

	if r.Task != nil {
		options.Task = &r.Task.Task
		options.Env = append(options.Env, r.Task.Env)
		options.Servers = append(options.Servers, r.Task.Server)
	}
	return found.Launch(ctx, options)
}

// environment is the bridge's own, with the session's token in place of the bridge's secrets.
func environment(r Request) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "TELEGRAM_BOT_TOKEN=") || strings.HasPrefix(entry, "AGENTGRAM_TOKEN=")
	})
	return append(env, remote.URLVariable+"="+r.BridgeURL+"/mcp", remote.TokenVariable+"="+r.Token)
}

// withCredentials gives each server that names a credential its bearer token.
func (l Launcher) withCredentials(stored []state.Server) ([]state.Server, error) {
	servers := slices.Clone(stored)
	for i, server := range servers {
		if server.CredentialRef == "" {
			continue
		}
		credential, ok := l.Store.Credential(server.CredentialRef)
		if !ok {
			return nil, MissingCredential(server.CredentialRef)
		}

		headers := maps.Collect(maps.All(server.Headers))
		headers["Authorization"] = "Bearer " + strings.TrimPrefix(credential.Token, "Bearer ")
		servers[i].Headers = headers
	}
	return servers, nil
}

// MissingCredential is the error for a name under which nothing is stored.
func MissingCredential(name string) error {
	return fmt.Errorf("no credential is stored as %q; add it with credential_set", name)
}
