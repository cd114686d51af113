package tools

import (
	"errors"
	"time"

	"agentgram/internal/bridge/state"
)

// maxUnusedDays keeps the horizon within what a time can hold.
const maxUnusedDays = 36_500

type deleteArgs struct {
	SessionID  string `json:"sessionId,omitempty"`
	UnusedDays int    `json:"unused_days,omitempty" jsonschema:"Instead: every unbound session unused for this long"`
}

type sessionsDeleted struct {
	Deleted int `json:"deleted"`
}

func (a Agents) delete(_ call, args deleteArgs) (sessionsDeleted, error) {
	var result sessionsDeleted
	var err error

	switch {
	case (args.SessionID == "") == (args.UnusedDays <= 0):
		return result, errors.New("give either sessionId or unused_days")
	case args.SessionID != "":
		result.Deleted = 1
		err = a.withSession(args.SessionID, a.deleteOne)
	default:
		result.Deleted, err = a.deleteUnused(time.Duration(min(args.UnusedDays, maxUnusedDays)) * 24 * time.Hour)
	}
	if err != nil {
		return result, err
	}
	return result, a.Sweeper.RemoveFolders()
}

func (a Agents) deleteOne(tx *state.Tx, s state.Session) error {
	if holdsTask(tx, s) {
		return errors.New("this session holds a task on the wire; release the task first")
	}

	a.Sessions.Stop(tx, s.ID)
	tx.DeleteSession(s.ID)
	return nil
}

func holdsTask(tx *state.Tx, s state.Session) bool { return s.Task != nil && !tx.FinishedTask(s.ID) }

func (a Agents) deleteUnused(age time.Duration) (count int, err error) {
	err = a.Store.Update(func(tx *state.Tx) error {
		for _, s := range state.Sessions.Scan(tx, "") {
			recent := s.LastUsedTs() > tx.Now()-age.Milliseconds()
			working := tx.Queued(s.ID) > 0 || a.Sessions.Status(s.ID).Alive || holdsTask(tx, s)
			if !recent && !working && len(tx.BindingsOf(s.ID)) == 0 {
				tx.DeleteSession(s.ID)
				count++
			}
		}
		return nil
	})
	return count, err
}
