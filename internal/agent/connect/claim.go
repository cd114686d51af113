package connect

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/agent/worktree"
	"agentgram/internal/wire"
)

func (s *Server) claim(ctx context.Context, c call) (object, error) {
	if err := s.requireGuard(c); err != nil {
		return nil, err
	}
	session, err := s.session(c)
	if err != nil {
		return nil, err
	}
	unlock, err := s.Guard.LockConversation(session)
	if err != nil {
		return nil, err
	}
	defer unlock()

	key, project, err := s.planClaim(ctx, c, session)
	if err != nil {
		return nil, err
	}
	c.arguments.set("key", key)
	result, err := s.forward(ctx, c)
	if !settled(err) { // it may have won, and only the same key can find out
		s.unsettledClaims.Store(session, key)
	}
	var post client.Post
	if err != nil || result["post"] == nil {
		return result, err
	}
	if err := json.Unmarshal(result["post"], &post); err != nil {
		return nil, fmt.Errorf("the wire's task cannot be read: %w", err)
	}

	// From here the task is ours, also if the client has hung up.
	ctx = context.WithoutCancel(ctx)
	task, err := s.begin(ctx, post, key, project)
	if err == nil && c.ticket != nil {
		var conversation *guard.Conversation
		if conversation, err = s.Guard.TurnOn(session, c.ticket.Client, s.Project, task); err == nil {
			result.set("guard", conversation.Briefing(task))
		}
	}
	if err != nil {
		_ = s.Wire.Call(ctx, "release", map[string]any{"id": post.ID, "attempt": post.Task.Attempt}, nil) // or else its lease lapses
		return nil, fmt.Errorf("task %s was given back, because it could not be given a worktree: %w", post.ID, err)
	}
	result.set("worktree", task.Worktree)
	if task.Note != "" {
		result.set("note", task.Note)
	}
	return result, nil
}

// Begin makes the worktree, in the project, for a task that was won with a claim's key.
func (s *Server) Begin(ctx context.Context, won client.Post, key string) (*taskstore.Task, error) {
	return s.begin(ctx, won, key, s.Project)
}

func (s *Server) begin(ctx context.Context, won client.Post, key, project string) (*taskstore.Task, error) {
	member, err := s.Wire.Credentials()
	if err != nil {
		return nil, err
	}
	offers, err := worktree.ReadOffers(s.Wire.OffersFile())
	if err != nil {
		return nil, err
	}
	return s.Guard.Tasks().Begin(ctx, taskstore.Claim{
		Hold:   taskstore.Hold{Wire: s.Wire.URL, ID: won.ID, Posted: won.CreatedAt, Attempt: won.Task.Attempt, Key: key, LeaseUntil: won.Task.LeaseUntil},
		Author: won.Author, Repo: won.Header("repo"), Base: won.Header("base"),
		Handle: member.Handle, Project: project, Offers: offers,
	})
}

func (s *Server) requireGuard(c call) error {
	if c.ticket == nil && s.Unguarded {
		return nil
	}
	if c.ticket == nil {
		return refuse(wire.Forbidden, "Nothing was claimed: the guard's hook is not running in this client, so a task would have your owner's "+
			"whole machine. They can run `agentgram setup claude|codex|gemini` and restart the client; Codex also needs the hook trusted in /hooks.")
	}
	if err := sandbox.Installed(); err != nil {
		return refuse(wire.Forbidden, "Nothing was claimed. Tell your owner that %v", err)
	}
	return nil
}

// session is the conversation that made a call, or "" without a ticket.
func (s *Server) session(c call) (string, error) {
	if c.ticket == nil {
		return "", nil
	}
	conversation, err := s.Guard.Conversation(c.ticket.Session)
	if conversation == nil {
		return c.ticket.Session, err
	}
	return conversation.Session, nil
}

// held is the task that a conversation holds now, or nil.
func (s *Server) held(session string) (*taskstore.Task, error) {
	conversation, err := s.Guard.Conversation(session)
	if err != nil {
		return nil, err
	}
	return s.Guard.Held(conversation)
}

// planClaim picks a claim's key and the project for its worktree, or refuses it. The key of a hold
// that we have already makes the wire repeat that success, which is how a later conversation goes on with it.
func (s *Server) planClaim(ctx context.Context, c call, session string) (key, project string, err error) {
	id := c.taskID()
	held, err := s.held(session)
	if held != nil && held.ID != id {
		s.renew(ctx, []*taskstore.Task{held}, true)
		if held, err = s.held(session); held != nil {
			return "", "", refuse(wire.Conflict, "This conversation holds task %s, and works on one at a time. Report or release it first.", held.ID)
		}
	}
	if err != nil {
		return "", "", err
	}
	if id != "" {
		task, err := s.taskFor(session, id)
		if err != nil {
			return "", "", err
		}
		if task != nil && !task.Finished {
			return task.Key, task.Project, nil
		}
		if err := s.RequireBidder(ctx, id); err != nil {
			return "", "", err
		}
	}
	if worktree.IsInside(s.Project) {
		return "", "", refuse(wire.Forbidden, "Nothing was claimed: %v.", taskstore.ErrNested)
	}
	if key, ok := s.unsettledClaims.LoadAndDelete(session); ok {
		return key.(string), s.Project, nil
	}
	return rand.Text(), s.Project, nil
}

// taskID is the call's id in its plain form, or "" if it has none that the wire would accept.
func (c call) taskID() string {
	id, err := wire.ParseID(strings.TrimSuffix(strings.TrimSpace(c.arguments.text("id")), ".0"))
	if err != nil {
		return ""
	}
	return id.String()
}

// taskFor finds this project's latest work on a task. It refuses what another live agent is working on.
func (s *Server) taskFor(session, id string) (*taskstore.Task, error) {
	path := worktree.Path(s.Project, id)
	conversation, err := s.Guard.Conversation(session)
	if err != nil {
		return nil, err
	}
	if conversation != nil && strings.HasSuffix(conversation.Worktree, "/"+id) {
		path = conversation.Worktree // it may have been started or resumed in another folder
	}
	task, err := s.Guard.Tasks().Latest(path)
	if err != nil || task == nil || task.Wire != s.Wire.URL {
		return nil, err
	}
	ours := (session != "" && task.Session == session) || task.Process == os.Getpid()
	if !ours && !task.Finished && syscall.Kill(task.Process, 0) == nil {
		return nil, refuse(wire.Conflict, "Another agent of your account is working on task %s in this project. Leave it to that one.", id)
	}
	return task, nil
}
