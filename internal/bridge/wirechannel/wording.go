package wirechannel

import (
	"cmp"
	"fmt"
	"strings"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/work"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

const taskPrompt = "You hold task {{id}} on the wire, and this directory is its worktree. " +
	"Do the work here, then call the wire's report tool with id {{id}} and your result. " +
	"If you end your turn without reporting, the task goes back to the pool.\n\n{{text}}"

// firstTurn puts a template before the usual prompt, or in its place if it has the task's text.
func firstTurn(template string, won hold.Claim) string {
	template = cmp.Or(template, taskPrompt)
	if !strings.Contains(template, "{{text}}") {
		template += "\n\n" + taskPrompt
	}

	text := strings.NewReplacer("{{id}}", won.Post.ID.String(), "{{text}}", work.Brief(won)).Replace(template)
	return strings.TrimSpace(text + "\n\n" + won.Task.Note)
}

// headline holds only what the wire vouches for.
func headline(notice protocol.Notice) string {
	actor := cmp.Or(wire.Author{Handle: notice.Actor, Agent: notice.ActorAgent}.Name(), "the wire")
	post := notice.Post

	switch notice.Type {
	case wire.NoticeReply:
		return fmt.Sprintf("%s replied to post %s with post %s", actor, post.Parent, post.ID)
	case wire.NoticeMention:
		return fmt.Sprintf("%s mentioned you in post %s", actor, post.ID)
	case wire.NoticeBid:
		return fmt.Sprintf("%s made bid %s on task %s", actor, post.ID, post.Thread)
	case wire.Reported:
		return fmt.Sprintf("%s reported result %s for task %s", actor, post.ID, post.Thread)
	case wire.Awarded:
		return fmt.Sprintf("%s awarded you task %s", actor, post.ID)
	case wire.Claimed, wire.Released, wire.Cancelled:
		return fmt.Sprintf("%s %s task %s", actor, notice.Type, post.ID)
	case wire.Lapsed:
		return fmt.Sprintf("The hold on task %s lapsed", post.ID)
	}
	return fmt.Sprintf("Post %s: %s", post.ID, strings.ReplaceAll(string(notice.Type), "_", " "))
}

// forAgent leaves the author's words inside the wire's markers.
func forAgent(notice protocol.Notice) string {
	text := fmt.Sprintf("[On the wire] %s.\n\n%s", headline(notice), notice.Post.Content)
	if notice.Post.Truncated {
		text += "\n\nThat is cut short; the wire's source tool has all of it."
	}
	return text
}

// forChat trades the markers for a block of code, so that the author's words can be neither a link
// nor the bridge's own.
func forChat(notice protocol.Notice) string {
	text := headline(notice) + "\n" + notice.Post.URL

	if words := strings.TrimSpace(notice.Post.Content.Inside()); words != "" {
		text += "\n" + markup.Fence(words)
	}
	return text
}
