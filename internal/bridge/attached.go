package bridge

import (
	"errors"
	"maps"
	"strconv"
	"sync"
	"time"

	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/state"
)

const (
	maxFetchedTurns = 100
	maxFetchedBytes = 30_000
)

// listeners are the attached sessions that have fetched lately. Most are never bound to
// anything, so they are not stored.
type listeners struct {
	mu  sync.Mutex
	all map[string]listener
}

type listener struct {
	cwd string
	// since is when it last came back from doing something else, and seen when it last asked.
	since, seen time.Time
	arrived     chan struct{}
}

// listen returns a channel that closes when the session next gets a turn.
func (ls *listeners) listen(id, cwd string) <-chan struct{} {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.all == nil {
		ls.all = map[string]listener{}
	}
	l := ls.all[id]
	if l.arrived == nil {
		l.arrived = make(chan struct{})
	}
	if l.seen = time.Now(); cwd != "" {
		l.cwd, l.since = cwd, l.seen
	}
	ls.all[id] = l
	return l.arrived
}

func (ls *listeners) notify(id string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if l := ls.all[id]; l.arrived != nil {
		close(l.arrived)
		l.arrived = nil
		ls.all[id] = l
	}
}

func (ls *listeners) known(id string) bool {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	_, ok := ls.all[id]
	return ok
}

// latestIn returns the session most recently used in a directory, or "".
func (ls *listeners) latestIn(cwd string) (latest string) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for id, l := range ls.all {
		if l.cwd == cwd && l.since.After(ls.all[latest].since) {
			latest = id
		}
	}
	return latest
}

func (ls *listeners) forget(before time.Time) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	maps.DeleteFunc(ls.all, func(_ string, l listener) bool { return l.seen.Before(before) })
}

type nextArgs struct {
	sessionArgs
	Cursor string `json:"cursor,omitempty"`
	Wait   int    `json:"wait_seconds,omitempty" jsonschema:"At most 50"`
	Cwd    string `json:"cwd,omitempty" jsonschema:"Offers this session to a pairing in that directory"`
}

type turnView struct {
	Provider string `json:"provider,omitempty"`
	Alias    string `json:"alias"`
	Source   string `json:"source"`
	Contact  string `json:"contact_ref"`
	Thread   string `json:"thread,omitempty"`
	Text     string `json:"text"`
	// Owner marks a message from the person who paired.
	Owner bool `json:"owner,omitempty"`
}

type nextResult struct {
	Turns  []turnView `json:"turns"`
	Cursor string     `json:"cursor"`
	More   bool       `json:"more,omitempty"`
}

func (b *Bridge) nextTurns(c call, args nextArgs) (nextResult, error) {
	after, err := b.acknowledge(args.SessionID, args.Cursor, args.Cwd)
	if err != nil {
		return nextResult{}, err
	}
	for timeout := deadline(args.Wait); ; {
		arrived := b.listeners.listen(args.SessionID, args.Cwd)
		result := b.waitingTurns(c, args.SessionID, after)
		if len(result.Turns) > 0 {
			return result, nil
		}
		select {
		case <-arrived:
		case <-timeout:
			return result, nil
		case <-c.Done():
			return result, nil
		}
	}
}

// acknowledge drops the turns up to a cursor, and returns its number.
func (b *Bridge) acknowledge(id, cursor, cwd string) (after uint64, err error) {
	badCursor := errors.New("that cursor is not from this session; leave it out to get every waiting turn")
	if after, err = strconv.ParseUint(cursor, 10, 64); err != nil && cursor != "" {
		return 0, badCursor
	}
	return after, b.store.Update(func(tx *state.Tx) error {
		if s, _ := state.Sessions.Get(tx, state.KeyOf(id)); !s.Attached() {
			return errors.New("the bridge runs this session and gives it its turns itself")
		}
		if after > tx.LastTurn(id) {
			return badCursor
		}
		state.Sessions.Edit(tx, state.KeyOf(id), func(s *state.Session) { s.Fetched = true })
		for _, turn := range state.Turns.Scan(tx, state.KeyOf(id)) {
			if turn.Number > after {
				break
			}
			tx.Dequeue(id, turn.Number)
		}
		return inherit(tx, id, cwd)
	})
}

// inherit hands a conversation the pairing that was made in its directory before any was open there.
func inherit(tx *state.Tx, id, cwd string) error {
	project, waiting := state.Sessions.Get(tx, state.KeyOf(remote.ProjectSession(cwd)))
	if !waiting || project.Fetched || project.ID == id {
		return nil
	}
	for _, binding := range tx.BindingsOf(project.ID) {
		binding.SessionID = id
		bind(tx, binding)
	}
	for _, turn := range state.Turns.Scan(tx, state.KeyOf(project.ID)) {
		tx.Dequeue(project.ID, turn.Number)
		if _, err := tx.Enqueue(id, turn); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bridge) waitingTurns(c call, id string, after uint64) nextResult {
	result := nextResult{Turns: []turnView{}}
	var turns []state.Turn
	var paired state.Watcher
	_ = b.store.View(func(tx *state.Tx) {
		paired = pairedWatcher(tx)
		size := 0
		for _, turn := range state.Turns.Scan(tx, state.KeyOf(id)) {
			size += len(turn.Text)
			if result.More = len(turns) == maxFetchedTurns || (size > maxFetchedBytes && len(turns) > 0); result.More {
				return
			}
			turns = append(turns, turn)
		}
	})
	for _, turn := range turns {
		from := turn.From
		result.Turns = append(result.Turns, turnView{
			from.Provider, from.Alias, from.Source, from.Contact, from.Thread,
			b.withFiles(c, id, turn).Text, fromPaired(paired, turn),
		})
		after = turn.Number
	}
	result.Cursor = strconv.FormatUint(after, 10)
	return result
}
