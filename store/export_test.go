package store

// Queued is the number of commands that wait for the writer's next batch.
func (s *Store) Queued() int { return len(s.writer.queue) }

// StopChores ends the periodic work, which would queue writes of its own.
func (s *Store) StopChores() {
	s.stop()
	s.workers.Wait()
}

// IsPooled is isPooled.
func IsPooled(post string) string { return isPooled(post) }

// WaryBatches is waryBatches.
const WaryBatches = waryBatches
