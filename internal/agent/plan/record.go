package plan

import (
	"context"
	"path/filepath"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// Known is the plan that stands for a file on one wire.
type Known struct {
	ID   wire.ID `json:"id,omitempty"`
	Repo string  `json:"repo,omitempty"`
	Base string  `json:"base,omitempty"`
}

// record is what is kept for one wire, repository and file.
type record struct {
	home.Format
	Project string `json:"project"`
	File    string `json:"file"`

	Plan    Known     `json:"plan"`
	Created time.Time `json:"created"` // tells the plan from one that got its id after the wire was emptied

	// Unanswered are calls that may have posted a new plan. They share one key, so at most one of them has.
	Unanswered []protocol.PlanArgs `json:"unanswered,omitempty"`

	path string
}

func (f *File) recordPath(membership *client.Membership) string {
	return filepath.Join(membership.File("plans"), home.Key(f.Project+"\x00"+f.realPath)+".json")
}

func (f *File) readRecord(membership *client.Membership) (*record, error) {
	r := &record{Project: f.Project, File: f.realPath, path: f.recordPath(membership)}
	_, err := home.Read(r.path, r)
	return r, err
}

func (r *record) save() error { return home.Write(r.path, r) }

// live reads the recorded plan. It returns nil if there is none, or if it is gone, cancelled or another account's.
func (r *record) live(ctx context.Context, sender protocol.Sender, handle string) (*protocol.ThreadResult, error) {
	if r.Plan.ID == 0 {
		return nil, nil
	}

	thread, err := protocol.ThreadTool.Call(ctx, sender, protocol.ThreadArgs{ID: r.Plan.ID})
	if protocol.Refused(err, wire.NotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	post := thread.Post
	same := post.ID == r.Plan.ID && post.CreatedAt.Equal(r.Created) && post.Author == handle && post.Task != nil
	if !same || post.Retracted || post.Task.State == wire.StateCancelled {
		return nil, nil
	}
	return &thread, nil
}

// Known returns the plan that a rerun would revise, or nothing. After a post that got no answer, it has the
// repository and the base, but no ID. It posts nothing.
func (f *File) Known(ctx context.Context, membership *client.Membership) (Known, error) {
	r, err := f.readRecord(membership)
	if err != nil {
		return Known{}, err
	}
	if n := len(r.Unanswered); n > 0 {
		return Known{Repo: r.Unanswered[n-1].Repo, Base: r.Unanswered[n-1].Base}, nil
	}

	who, err := membership.Whoami(ctx)
	if err != nil {
		return Known{}, err
	}
	thread, err := r.live(ctx, membership, who.Handle)
	if thread == nil {
		return Known{}, err
	}
	return r.Plan, nil
}
