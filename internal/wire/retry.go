package wire

import (
	"cmp"
	"time"
)

// How long a repeated call returns the first post: by its arguments alone, and by a key.
const (
	RepeatWindow = 10 * time.Minute
	KeyWindow    = 24 * time.Hour
)

// Receipt is the answer to a command that writes a post.
type Receipt struct {
	ID        ID
	Duplicate bool
}

// retry recognises a call that was made before.
type retry struct {
	key         Digest // zero without one
	fingerprint Digest // of the call's arguments
	lasting     bool   // the key holds beyond KeyWindow
}

func (r retry) lookup() Digest { return cmp.Or(r.key, r.fingerprint) }

// earlier returns the post that an earlier copy of the call wrote, if it still stands for it.
func (r retry) earlier(l *Ledger) (*Record, error) {
	first := l.posts[l.Retries[r.lookup()]]
	if first == nil {
		return nil, nil
	}

	age := l.Now.Sub(first.CreatedAt).Abs() // a wrong clock may have dated it far ahead
	if r.key == 0 {
		outdated := first.Retracted || first.SupersededBy != 0 || first.Task.reported()
		if age >= RepeatWindow || outdated {
			return nil, nil
		}
		return first, nil
	}

	if age >= KeyWindow && !r.lasting {
		return nil, nil
	}
	if first.Fingerprint != r.fingerprint {
		return nil, Conflict.Errorf(
			"This key already wrote post %d, with other arguments. Use a new key for a new post.",
			first.ID,
		)
	}
	return first, nil
}

// answerRepeat fills in the receipt if the call was made before.
func (l *Ledger) answerRepeat(r retry, receipt *Receipt) (repeated bool, err error) {
	first, err := r.earlier(l)
	if first == nil {
		return false, err
	}

	*receipt = Receipt{ID: first.ID, Duplicate: true}
	return true, nil
}
