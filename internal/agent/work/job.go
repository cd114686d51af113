package work

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"agentgram/internal/agent/hold"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// errLost means that the wire no longer counts the task as held under this attempt.
var errLost = errors.New("its hold has lapsed, or was ended on the wire")

// Job is one hold in the hands of an agent.
type Job struct {
	hold.Claim
	worker *worker
	title  string
	watch  *stopwatch
	pause  *pause
	memory memory

	sentDiff string // that went with its report

	mu         sync.Mutex // guards what events show
	spent      Usage      // without the time, which the stopwatch has
	transcript string
	timeNoted  time.Duration // the part of the time that is in the journal

	stop    context.CancelCauseFunc
	stopped chan struct{}
}

// work sees a claim through, and tells whether the worker is finished with the task.
func (w *worker) work(ctx context.Context, claim hold.Claim) (isFinished bool) {
	headers, _ := claim.Headers() // the holder has read them already
	job := &Job{
		Claim:   claim,
		worker:  w,
		title:   headers.Title,
		watch:   newStopwatch(w.Clock),
		pause:   w.pauses.of(w.agent(), claim.Post.ID),
		stopped: make(chan struct{}),
	}
	jobCtx, stop := context.WithCancelCause(ctx)
	job.stop = stop

	w.jobs.add(job)
	job.send(Claimed, "")
	err := job.run(jobCtx)
	job.noteTime()
	w.budget.addTime(job.watch.elapsed())
	w.jobs.remove(job, errors.Is(err, errLost))

	isFinished = w.settle(ctx, job, err)
	if err != nil && !errors.Is(err, errLost) && !errors.Is(err, context.Canceled) {
		_ = w.pause.wait(ctx, err) // the next task would meet the same fault
	}
	return isFinished
}

// settle brings the journal and the wire up to date with how a job has ended.
func (w *worker) settle(ctx context.Context, job *Job, err error) (isFinished bool) {
	ctx, cancel := withGrace(ctx)
	defer cancel()
	defer w.setStatus(ctx, "")

	switch {
	case err == nil:
		w.finish(ctx, job)
		return true
	case errors.Is(err, errLost): // the worker's next claim tries to take it back
		job.send(Lost, err.Error())
		return false
	}

	if w.giveBack(ctx, w.entry) == nil {
		w.entry.close()
		w.entry = nil
	}
	job.send(Released, w.whyStopped(err)+"; the work is kept")
	return false
}

// finish puts a worktree away. Pruning reads all of it once more, so the worker goes on to its next task meanwhile.
// What cannot be moved or pruned is kept whole.
func (w *worker) finish(ctx context.Context, job *Job) {
	tasks := taskstore.At(w.Membership.Dirs)
	if tasks.End(job.Task) == nil {
		w.pruning.Go(func() {
			if w.HasLander {
				<-w.ended
			}
			_ = tasks.Prune(context.WithoutCancel(ctx), w.Sandbox, job.Task, job.sentDiff)
		})
	}
	w.dropEntry()
}

func (w *worker) whyStopped(err error) string {
	if !errors.Is(err, context.Canceled) {
		return err.Error()
	}
	if limit := w.budget.summary().Limit; limit != "" {
		return limit
	}
	return "the run was stopped"
}

// run keeps the lease for as long as the agent works.
func (j *Job) run(ctx context.Context) error {
	var keeper sync.WaitGroup
	keeper.Go(func() { j.keepLease(ctx) })
	defer keeper.Wait()
	defer j.stop(nil)

	err := j.worker.Agent.Work(ctx, j)
	if err != nil && errors.Is(context.Cause(ctx), errLost) {
		return errLost
	}
	return err
}

func (j *Job) send(kind Kind, text string) {
	j.mu.Lock()
	event := Event{
		Kind:       kind,
		Worker:     j.worker.agent(),
		Task:       j.Post.ID,
		Title:      j.title,
		Text:       text,
		Usage:      j.spent.Add(Usage{Time: j.watch.elapsed()}),
		Transcript: j.transcript,
	}
	j.mu.Unlock()

	j.worker.events.send(event)
}

// noteTurn records what a turn has cost, so that the wire hears of it even after a crash.
func (j *Job) noteTurn(usage Usage, transcript string) {
	j.mu.Lock()
	j.spent = j.spent.Add(usage)
	if transcript != "" {
		j.transcript = transcript
	}
	j.mu.Unlock()

	entry := j.worker.entry
	entry.Usage = entry.Usage.Add(usage)
	j.noteTime()
	_ = entry.save() // at worst a crash loses the figures
}

func (j *Job) noteTime() {
	elapsed := j.watch.elapsed()
	j.worker.entry.Usage.Time += elapsed - j.timeNoted
	j.timeNoted = elapsed
}

// usageForWire is what the task has cost since the wire was last told.
func (j *Job) usageForWire() *protocol.Usage {
	j.noteTime()
	return j.worker.entry.Usage.forWire()
}

// setStatus is a courtesy to the wire's readers, so a failure is of no account.
func (w *worker) setStatus(ctx context.Context, status string) {
	_, _ = protocol.HeartbeatTool.Call(ctx, w.link, protocol.HeartbeatArgs{Status: &status})
}

func statusFor(id wire.ID) string { return fmt.Sprintf("Working on task %s", id) }
