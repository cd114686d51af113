package state

// Watcher fetches a provider's messages, and can start sessions for them.
type Watcher struct {
	Channel
	ID         string `json:"id"`
	Running    bool   `json:"running"`
	IntervalMs int    `json:"intervalMs"`
	Agent      Agent  `json:"agent"`
	Template   string `json:"template,omitempty"`
	Spawned    int    `json:"spawned,omitempty"`
	// Starts are the times, perhaps still to come, of its latest sessions.
	Starts     []int64  `json:"starts,omitempty"`
	LastFireTs int64    `json:"lastFireTs,omitempty"`
	Pairing    *Pairing `json:"pairing,omitempty"`
	Paired     *Person  `json:"paired,omitempty"`
	PairedTs   int64    `json:"pairedTs,omitempty"`
	Wire       *Wire    `json:"wire,omitempty"`
}

// Pairing is an offer to bind whoever sends a code.
type Pairing struct {
	Code      string `json:"code"`
	ExpiresTs int64  `json:"expiresTs"`
	Attach    bool   `json:"attach,omitempty"`
	Agent     Agent  `json:"agent"`
}

// Wire is what only a watcher of the wire has. Its source is the wire's URL.
type Wire struct {
	// SinceTs is when it began. What the inbox holds from before then is old news.
	SinceTs int64    `json:"sinceTs"`
	Tags    []string `json:"tags,omitempty"`
	Authors []string `json:"authors,omitempty"`
	Forward bool     `json:"forward,omitempty"`
	// PausedUntilTs holds back claims after an agent or this machine has failed.
	PausedUntilTs int64 `json:"pausedUntilTs,omitempty"`
	// Problem is the machine's last fault, of which the owner has been told.
	Problem string `json:"problem,omitempty"`
}

// Claims reports whether the watcher looks for tasks, and does not only take up awards.
func (w Wire) Claims() bool { return len(w.Tags) > 0 || len(w.Authors) > 0 }

// Cursor is a listener's position.
type Cursor struct {
	Position string `json:"position"`
	MovedTs  int64  `json:"movedTs,omitempty"`
}

// WireProvider is what a watcher of a wire, and a turn that the wire caused, have as their provider.
const WireProvider = "wire"

// WatcherOf returns the watcher of an account and source.
func (tx *Tx) WatcherOf(account Channel) (Watcher, bool) {
	for _, watcher := range Watchers.Scan(tx, "") {
		if watcher.CursorKey() == account.CursorKey() {
			return watcher, true
		}
	}
	return Watcher{}, false
}

// WireWatcher returns the running watcher of a wire, whose tools the sessions get.
func (s *Store) WireWatcher() (Watcher, bool) {
	for _, watcher := range Watchers.List(s, "") {
		if watcher.Running && watcher.Wire != nil {
			return watcher, true
		}
	}
	return Watcher{}, false
}

// MoveCursor stores a watcher's position. Call it in the change that stores what came before that
// position. Fired says that some of it reached a session.
func (tx *Tx) MoveCursor(watcher Watcher, position string, fired bool) {
	cursor, _ := Cursors.Get(tx, watcher.CursorKey())
	if position != "" && (position != cursor.Position || fired) {
		Cursors.Put(tx, watcher.CursorKey(), Cursor{Position: position, MovedTs: tx.Now()})
	}

	if fired {
		Watchers.Edit(tx, KeyOf(watcher.ID), func(w *Watcher) { w.LastFireTs = tx.Now() })
	}
}
