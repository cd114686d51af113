package command

import (
	"fmt"
	"slices"
	"strings"

	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/project"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// retry sends again the answers that did not reach the chat. If there are none, it queues again what the
// conversation last set aside: doing both would repeat work that the asker may only have wanted to hear of.
func (w Work) retry(tx *state.Tx, r request) provider.Outgoing {
	if r.Argument == "" {
		resent := w.Outbox.Retry(tx, r.isMine)
		if resent > 0 {
			return say(fmt.Sprintf("Answers sent again: %d.", resent))
		}
	}

	var lines []string
	for _, turn := range lastSetAside(tx, r, r.target) {
		if err := w.Queue.RetryTurn(tx, r.target, turn); err != nil {
			lines = append(lines, "The rest must wait, since too many messages are waiting already.")
			break
		}
		lines = append(lines, "- "+markup.Literal(markup.Excerpt(turn.Text, maxTitle)))
	}

	if len(lines) == 0 {
		return nothingToRetry(tx, r)
	}
	if len(lines) > maxButtons {
		lines = append(lines[:maxButtons], fmt.Sprintf("- and %d more", len(lines)-maxButtons))
	}
	return say(project.Prefix(tx, r.target, r.From.Address) + "Trying again:\n" + strings.Join(lines, "\n"))
}

// nothingToRetry offers the owner their other conversations that have something.
func nothingToRetry(tx *state.Tx, r request) provider.Outgoing {
	others := slices.DeleteFunc(conversationsOf(tx, r), func(s state.Session) bool {
		return len(lastSetAside(tx, r, s)) == 0
	})

	if len(others) == 0 || !r.isOwner {
		return say("There is nothing to try again.")
	}

	answer := say("This conversation has nothing to try again, but these do:")
	offer(tx, r, &answer, "Retry", others)
	return answer
}

// lastSetAside is the latest unbroken run of this chat's turns that a session set aside. Earlier ones
// were passed over by a later message, and an old "yes, deploy" must not come back with them.
func lastSetAside(tx *state.Tx, r request, s state.Session) []state.Turn {
	var run []state.Turn
	for _, turn := range state.SetAside.Scan(tx, state.KeyOf(s.ID)) {
		if !turn.From.SameChat(r.From.Address) {
			continue
		}
		if len(run) > 0 && run[len(run)-1].Number+1 != turn.Number {
			run = nil
		}
		run = append(run, turn)
	}
	return run
}

// isMine reports whether a letter was for the asker's chat.
func (r request) isMine(letter state.Letter) bool { return letter.To.SameChat(r.From.Address) }

// failedLetters leaves out those that bounced after the bridge had let go of their text.
func failedLetters(tx *state.Tx, r request) []state.Letter {
	return slices.DeleteFunc(state.Failed.All(tx, ""), func(letter state.Letter) bool {
		return !r.isMine(letter) || letter.Message.Text == ""
	})
}
