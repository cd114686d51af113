package route

import (
	"slices"
	"strings"
	"unicode"

	"agentgram/internal/bridge/state"
)

// The reasons for skipping a reply that would otherwise reach a session which it does not answer.
const (
	authorUnclear = "author_unclear"
	authorDeleted = "session_deleted"
)

// repliesToUnknown reports whether a message replies to one of the bot's that is not on record.
func (a arrival) repliesToUnknown(tx *state.Tx) bool {
	known := state.Sent.Has(tx, state.SentKey(a.from, a.RepliesTo))
	return a.RepliesToBot && !known && !state.Sent.Has(tx, state.OwnKey(a.from, a.RepliesTo))
}

// recoverAuthor puts such a message on record, if only one session can have written it.
func (a arrival) recoverAuthor(tx *state.Tx) {
	if !a.repliesToUnknown(tx) {
		return
	}

	authors := a.possibleAuthors(tx)
	if len(authors) == 1 && authors[0] != "" {
		state.Sent.Put(tx, state.SentKey(a.from, a.RepliesTo), state.Origin{SessionID: authors[0], Ts: tx.Now()})
	}
}

// checkAuthor returns a reason if a reply cannot go to the session that it answers, and then tells the sender.
func (r Router) checkAuthor(tx *state.Tx, a arrival) (reason string) {
	key := state.SentKey(a.from, a.RepliesTo)
	origin, known := state.Sent.Get(tx, key)
	deleted := known && tx.WasDeleted(origin.SessionID)

	switch {
	case deleted && a.RepliesTo == a.Thread:
		// A thread outlives its session, and is then like any other.
		state.Sent.Delete(tx, key)
	case deleted:
		r.tell(tx, a, "That conversation was deleted, so your reply was not passed on.")
		return authorDeleted
	case a.repliesToUnknown(tx) && len(a.possibleAuthors(tx)) > 1:
		r.tell(tx, a, "The bridge cannot tell which conversation wrote that, so your reply was not passed on. "+
			"Reply to another of its messages.")
		return authorUnclear
	}
	return ""
}

// tell answers the sender, on a channel that answers at all.
func (r Router) tell(tx *state.Tx, a arrival, text string) {
	if a.AutoReply {
		r.Outbox.Say(tx, a.replyTo(), "", text)
	}
}

// possibleAuthors lists the sessions that may have written a message of the bot's which is not on
// record: those with a part in doubt, and of them the ones whose words fit best.
func (a arrival) possibleAuthors(tx *state.Tx) []string {
	quoted := words(a.RepliedText)

	// A message may have been split in its first or last word.
	fewestMissing := min(2, len(quoted)/3)

	var authors []string
	for _, doubt := range state.Doubts.Scan(tx, state.AddressKey(a.from.Chat())) {
		missing := countMissing(quoted, words(doubt.Text))
		if missing < fewestMissing {
			fewestMissing = missing
			authors = nil
		}
		if missing == fewestMissing && !slices.Contains(authors, doubt.SessionID) {
			authors = append(authors, doubt.SessionID)
		}
	}
	return authors
}

// words leaves out markup, which an app does not quote as it was written.
func words(text string) []string {
	all := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(all)
	return slices.Compact(all)
}

func countMissing(wanted, sorted []string) int {
	missing := 0
	for _, word := range wanted {
		if _, found := slices.BinarySearch(sorted, word); !found {
			missing++
		}
	}
	return missing
}
