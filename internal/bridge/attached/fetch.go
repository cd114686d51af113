package attached

import (
	"context"
	"errors"
	"strconv"
	"time"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/files"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/state"
)

// One fetch returns no more than a client will show its model.
const (
	maxTurns = 100
	maxBytes = 30_000
)

var errCursor = errors.New("that cursor is not from this session; leave it out to get every waiting turn")

// Fetcher hands attached sessions their turns.
type Fetcher struct {
	Store     *state.Store
	Listeners *Listeners
	Downloads files.Downloads
	Replies   Replies
}

// Next drops the turns up to the cursor and returns those after it, waiting for one until the deadline.
func (f Fetcher) Next(ctx context.Context, args remote.NextArgs, deadline <-chan time.Time) (remote.NextResult, error) {
	after, err := strconv.ParseUint(args.Cursor, 10, 64)
	if err != nil && args.Cursor != "" {
		return remote.NextResult{}, errCursor
	}

	err = f.Store.Update(func(tx *state.Tx) error {
		if args.Answer != nil {
			f.Replies.relay(tx, args.SessionID, after, *args.Answer)
		}
		if err := acknowledge(tx, args.SessionID, after); err != nil {
			return err
		}
		return inheritPairing(tx, args.SessionID, args.Cwd)
	})
	if err != nil {
		return remote.NextResult{}, err
	}

	for {
		// Listening starts before the queue is read, so that a turn between the two is not missed.
		arrived := f.Listeners.listen(args.SessionID, args.Cwd)
		result, err := f.waiting(ctx, args.SessionID, after)
		if err != nil || len(result.Turns) > 0 {
			return result, err
		}

		select {
		case <-arrived:
		case <-deadline:
			return result, nil
		case <-ctx.Done():
			return result, nil
		}
	}
}

func acknowledge(tx *state.Tx, id string, upTo uint64) error {
	session, _ := state.Sessions.Get(tx, state.KeyOf(id))
	if !session.Attached() {
		return errors.New("the bridge runs this session and gives it its turns itself")
	}
	if upTo > tx.LastTurn(id) {
		return errCursor
	}

	state.Sessions.Edit(tx, state.KeyOf(id), func(s *state.Session) { s.Fetched = true })
	for _, turn := range state.Turns.Scan(tx, state.KeyOf(id)) {
		if turn.Number > upTo {
			break
		}
		tx.Dequeue(id, turn.Number)
		state.Sessions.Edit(tx, state.KeyOf(id), func(s *state.Session) { s.UsedTs = tx.Now() })
	}
	return nil
}

// inheritPairing hands a conversation the pairing that was made in its directory before any was open there.
func inheritPairing(tx *state.Tx, id, cwd string) error {
	project, waiting := state.Sessions.Get(tx, state.KeyOf(remote.ProjectSession(cwd)))
	if !waiting || project.Fetched || project.ID == id {
		return nil
	}

	for _, binding := range tx.BindingsOf(project.ID) {
		binding.SessionID = id
		access.Bind(tx, binding)
	}
	for _, turn := range state.Turns.Scan(tx, state.KeyOf(project.ID)) {
		tx.Dequeue(project.ID, turn.Number)
		if _, err := tx.Enqueue(id, turn); err != nil {
			return err
		}
	}
	return nil
}

func (f Fetcher) waiting(ctx context.Context, id string, after uint64) (remote.NextResult, error) {
	result := remote.NextResult{Turns: []remote.Turn{}}
	var turns []state.Turn
	var paired state.Watcher
	err := f.Store.Update(func(tx *state.Tx) error {
		paired = access.PairedWatcher(tx)
		turns, result.More = firstTurns(tx, id)
		for _, turn := range turns {
			state.Turns.Edit(tx, state.TurnKey(id, turn.Number), func(t *state.Turn) { t.Started = true })
		}
		return nil
	})

	for _, turn := range turns {
		result.Turns = append(result.Turns, remote.Turn{
			Provider: turn.From.Provider,
			Alias:    turn.From.Alias,
			Source:   turn.From.Source,
			Contact:  turn.From.Contact,
			Thread:   turn.From.Thread,
			Text:     f.Downloads.Prompt(ctx, id, turn).Text,
			Owner:    access.FromPaired(paired, turn),
		})
		after = turn.Number
	}
	result.Cursor = strconv.FormatUint(after, 10)
	return result, err
}

// firstTurns returns as many turns as fit in one fetch, and always one if there is any.
func firstTurns(tx *state.Tx, id string) (turns []state.Turn, more bool) {
	size := 0
	for _, turn := range state.Turns.Scan(tx, state.KeyOf(id)) {
		size += len(turn.Text)
		if len(turns) == maxTurns || (size > maxBytes && len(turns) > 0) {
			return turns, true
		}
		turns = append(turns, turn)
	}
	return turns, false
}
