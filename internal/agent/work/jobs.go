package work

import (
	"sync"

	"agentgram/internal/wire"
)

// jobs are the holds that a run's workers have, and what is remembered of those that they lost.
type jobs struct {
	mu      sync.Mutex
	running map[wire.ID]*Job
	lost    map[wire.ID]*Job
}

// add lets a job go on where the attempt just before it stopped, if that was lost in this run.
func (all *jobs) add(job *Job) {
	all.mu.Lock()
	defer all.mu.Unlock()

	id := job.Post.ID
	earlier := all.lost[id]
	delete(all.lost, id)
	if earlier != nil && job.Post.Task.Attempt <= earlier.Post.Task.Attempt+1 {
		job.memory = earlier.memory
		job.memory.timeUsed += earlier.watch.elapsed()
	}

	if all.running == nil {
		all.running = map[wire.ID]*Job{}
		all.lost = map[wire.ID]*Job{}
	}
	all.running[id] = job
}

func (all *jobs) remove(job *Job, isLost bool) {
	all.mu.Lock()
	defer all.mu.Unlock()

	delete(all.running, job.Post.ID)
	if isLost {
		all.lost[job.Post.ID] = job
	}
	close(job.stopped)
}

// takeOver stops any job on a task that a new claim has won, and waits until its agent is gone.
func (all *jobs) takeOver(id wire.ID) {
	all.mu.Lock()
	job := all.running[id]
	all.mu.Unlock()

	if job != nil {
		job.stop(errLost)
		<-job.stopped
	}
}
