package land

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/git"
	"agentgram/internal/agent/series"
	"agentgram/internal/protocol"
	"agentgram/internal/text/patch"
	"agentgram/internal/wire"
)

// result is a submitted result on its way to the series.
type result struct {
	step    protocol.StepLine
	stepURL string
	title   string
	check   string // the step's own
	post    protocol.Post
	patch   string

	// Once it is merged.
	changed []string
	entry   string // for the series; "" if it changes nothing
	commit  string
}

// errWithdrawn means that a submitted result can no longer be read.
var errWithdrawn = errors.New("its result is hidden or retracted")

// readResult returns nil if the step has moved on since the plan was read.
func readResult(ctx context.Context, membership *client.Membership, step protocol.StepLine) (*result, error) {
	if step.Hidden {
		return nil, errWithdrawn
	}
	thread, err := protocol.ReadThread(ctx, membership, step.ID)
	if err != nil {
		return nil, err
	}
	headers, err := thread.Headers()
	if err != nil {
		return nil, err
	}
	now := thread.Post.Task
	if now == nil || now.State != wire.StateSubmitted || now.Result != step.Result || now.Approved != step.Approved {
		return nil, nil
	}

	post, found := thread.Find(step.Result)
	if !found || post.Hidden || post.Retracted || thread.Post.Hidden {
		return nil, errWithdrawn
	}
	r := &result{step: step, stepURL: thread.Post.URL, title: headers.Title, check: headers.Check, post: post}
	if post.PatchBytes > 0 {
		r.patch, err = membership.Patch(ctx, post.ID)
	}
	if errors.Is(err, client.ErrNoPatch) {
		return nil, errWithdrawn
	}
	return r, err
}

// merge makes the result's commit on the end of a series, or says why it must go back. It runs nothing.
func (r *result) merge(ctx context.Context, cache series.Cache, commits series.Commits) (*rejection, error) {
	end := commits.End()
	r.commit = end
	if r.patch == "" {
		return nil, nil
	}

	posted := patch.Parse(r.patch)
	merged, err := cache.Merge(ctx, posted, r.start(posted, commits), end)
	if errors.Is(err, series.ErrMisfit) {
		return misfit(err), nil
	}
	if err != nil {
		return nil, err
	}
	if len(merged.Conflicts) > 0 {
		return conflict(merged.Conflicts), nil
	}

	r.changed, err = cache.Changed(ctx, end, merged.Tree)
	if err != nil || len(r.changed) == 0 {
		return nil, err
	}
	marked, err := cache.WithNewMarkers(ctx, end, merged.Tree)
	if err != nil {
		return nil, err
	}
	marked = slices.DeleteFunc(marked, isFixture)
	if len(marked) > 0 {
		return leftoverMarkers(marked), nil
	}

	// The commit is made from the entry, as every other machine will make it.
	r.entry, err = cache.Mail(ctx, r.message(), end, merged.Tree)
	if err != nil {
		return nil, err
	}
	r.commit, err = cache.Commit(ctx, end, r.entry)
	if errors.Is(err, series.ErrMisfit) {
		return misfit(err), nil
	}
	return nil, err
}

// start is the commit of the series where the work began.
func (r *result) start(posted patch.Patch, commits series.Commits) string {
	onto := r.step.Onto
	switch {
	case slices.Contains(commits, posted.Base):
		return posted.Base
	case onto != nil && *onto >= 0 && *onto < len(commits):
		return commits[*onto]
	}
	return commits.End()
}

// message has the result's own date, so that two landers make the same commit.
func (r *result) message() series.Message {
	author := git.Member{Handle: r.post.Author, Invited: r.post.AuthorInvited}
	trailers := fmt.Sprintf("Agentgram-Task: %s\nAgentgram-Agent: %s", r.stepURL, r.agent())
	return series.Message{
		Author:  mail.Address{Name: author.Handle, Address: author.Email()},
		Date:    r.post.CreatedAt,
		Subject: r.title,
		Body:    strings.TrimSpace(r.post.Content.Body()) + "\n\n" + trailers,
	}
}

func (r *result) agent() string {
	if r.post.AuthorAgent == "" {
		return r.post.Author
	}
	return r.post.Author + "/" + r.post.AuthorAgent
}
