package plan

import (
	"context"
	"crypto/rand"
	"reflect"
	"slices"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// Options say how a file is posted.
type Options struct {
	New bool // start again, and cancel what is left of the file's earlier plan

	// Repo and Base are for a new plan. Without them it gets those of Source.
	Repo string
	Base string
}

// poster is one call of Post, under the record's lock.
type poster struct {
	file       *File
	membership *client.Membership
	handle     string
	record     *record
	cancelled  wire.ID
}

// Post posts the file as a plan, or revises the plan that stands for it. Wherever it is cut short, the next call
// finishes the same plan and posts no second one.
func (f *File) Post(ctx context.Context, membership *client.Membership, options Options) (Posted, error) {
	who, err := membership.Whoami(ctx)
	if err != nil {
		return Posted{}, err
	}
	if err := f.checkSizes(who.MaxBody); err != nil {
		return Posted{}, err
	}

	unlock, err := home.Lock(f.recordPath(membership))
	if err != nil {
		return Posted{}, err
	}
	defer unlock()

	p := poster{file: f, membership: membership, handle: who.Handle}
	p.record, err = f.readRecord(membership)
	if err != nil {
		return Posted{}, err
	}

	posted, err := p.post(ctx, options)
	posted.Cancelled = p.cancelled
	return posted, f.locate(err)
}

func (p *poster) post(ctx context.Context, options Options) (Posted, error) {
	args := p.file.args()
	unanswered := p.record.Unanswered
	if len(unanswered) == 0 && !options.New {
		before, err := p.record.live(ctx, p.membership, p.handle)
		if err != nil {
			return Posted{}, err
		}
		if before != nil {
			return p.revise(ctx, before)
		}
	}

	switch {
	case len(unanswered) > 0 && !options.New:
		args.Repo = unanswered[len(unanswered)-1].Repo
		args.Base = unanswered[len(unanswered)-1].Base
	case options.Repo != "":
		args.Repo = options.Repo
		args.Base = options.Base
	case p.file.Project != "":
		offer, base, err := p.file.Source(ctx, p.membership)
		if err != nil {
			return Posted{}, err
		}
		args.Repo = offer.Repo()
		args.Base = base
	}

	result, err := p.create(ctx, args)
	if !protocol.Refused(err, wire.Conflict) || len(unanswered) == 0 {
		return Posted{PlanResult: result, Base: args.Base}, err
	}

	// The key has posted the file as it was before an edit. That plan is the one to go on from.
	if err := p.recoverEarlier(ctx); err != nil {
		return Posted{}, err
	}
	options.New = options.New && p.record.Plan.Base != args.Base
	return p.post(ctx, options)
}

// create writes the call down before it is sent, so that a repeat carries the same key. The same call cancels the
// earlier plan, so that cannot be forgotten while open.
func (p *poster) create(ctx context.Context, args protocol.PlanArgs) (protocol.PlanResult, error) {
	var err error
	args.Supersedes, err = p.unfinished(ctx)
	if err != nil {
		return protocol.PlanResult{}, err
	}

	earlier := p.record.Unanswered
	args.Key = rand.Text()
	if len(earlier) > 0 {
		args.Key = earlier[0].Key
	}

	isRepeat := slices.ContainsFunc(
		earlier,
		func(other protocol.PlanArgs) bool { return reflect.DeepEqual(args, other) },
	)
	if !isRepeat {
		p.record.Unanswered = append(slices.Clip(earlier), args)
	}
	if err := p.record.save(); err != nil {
		return protocol.PlanResult{}, err
	}

	result, err := protocol.PlanTool.Call(ctx, p.membership, args)
	if err == nil {
		return result, p.adopt(ctx, result.ID, args)
	}

	// A refusal means that this call stored nothing.
	if protocol.Settled(err) {
		p.record.Unanswered = earlier
		if err := p.record.save(); err != nil {
			return result, err
		}
	}
	return result, err
}

// recoverEarlier repeats the unanswered calls until the wire recognises one. Their key is spent, so none can post.
func (p *poster) recoverEarlier(ctx context.Context) error {
	var refusal error
	for _, args := range p.record.Unanswered {
		result, err := protocol.PlanTool.Call(ctx, p.membership, args)
		if err == nil {
			return p.adopt(ctx, result.ID, args)
		}
		if !protocol.Settled(err) {
			return err
		}
		refusal = err
	}
	return refusal
}

// unfinished returns the file's plan if it still has work, or else zero.
func (p *poster) unfinished(ctx context.Context) (wire.ID, error) {
	earlier, err := p.record.live(ctx, p.membership, p.handle)
	if earlier == nil || earlier.Post.Task.State == wire.StateDone {
		return 0, err
	}
	return earlier.Post.ID, nil
}

// adopt makes a new plan the file's.
func (p *poster) adopt(ctx context.Context, id wire.ID, args protocol.PlanArgs) error {
	thread, err := protocol.ThreadTool.Call(ctx, p.membership, protocol.ThreadArgs{ID: id})
	if err != nil {
		return err
	}

	p.cancelled = thread.Post.Supersedes
	p.record.Plan = Known{ID: id, Repo: args.Repo, Base: args.Base}
	p.record.Created = thread.Post.CreatedAt
	p.record.Unanswered = nil
	return p.record.save()
}

func (p *poster) revise(ctx context.Context, before *protocol.ThreadResult) (Posted, error) {
	args := p.file.args()
	args.ID = p.record.Plan.ID
	result, err := protocol.PlanTool.Call(ctx, p.membership, args)
	if err != nil {
		return Posted{}, err
	}
	return Posted{PlanResult: result, Base: p.record.Plan.Base, Revised: true, before: before.Steps}, nil
}
