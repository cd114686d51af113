package route

import (
	"slices"
	"sync"
)

// maxIgnored is for each watcher, so that strangers cannot fill the memory or the status.
const maxIgnored = 5

// IgnoredSender is someone who wrote to a bot, and is not in its allow list.
type IgnoredSender struct {
	ID string
	Ts int64
}

// IgnoredSenders remembers whom each watcher ignored last, since the apps do not show the ids that an allow list takes.
// It keeps none of their words, and nothing on disk.
type IgnoredSenders struct {
	mu        sync.Mutex
	byWatcher map[string][]IgnoredSender
}

// Of returns a watcher's ignored senders, the latest first.
func (s *IgnoredSenders) Of(watcherID string) []IgnoredSender {
	s.mu.Lock()
	defer s.mu.Unlock()

	return slices.Clone(s.byWatcher[watcherID])
}

func (s *IgnoredSenders) add(watcherID string, sender IgnoredSender) {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.byWatcher == nil {
		s.byWatcher = map[string][]IgnoredSender{}
	}
	senders := slices.DeleteFunc(s.byWatcher[watcherID], func(old IgnoredSender) bool { return old.ID == sender.ID })
	senders = slices.Insert(senders, 0, sender)
	s.byWatcher[watcherID] = senders[:min(len(senders), maxIgnored)]
}
