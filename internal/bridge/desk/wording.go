package desk

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"agentgram/internal/agent/personal"
	"agentgram/internal/bridge/markup"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
	"agentgram/internal/text/invisible"
	"agentgram/internal/wire"
)

const (
	maxLine = 300
	maxBids = 20
)

// announcement is a need, with what the chat shows beside it.
type announcement struct {
	need  protocol.Need
	link  string
	patch *provider.Attachment
}

func (a announcement) message(item state.DeskItem) provider.Outgoing {
	need := a.need
	title := line(need.Task.Content.Title())
	opening := fmt.Sprintf("**%s** on %s\n#%s “%s”", heading(need.Kind), wireName(item.Wire), item.Task, title)
	paragraphs := []string{opening}

	if need.Post != nil {
		paragraphs = append(paragraphs, quote(*need.Post))
	}
	for _, bid := range shownBids(need) {
		paragraphs = append(paragraphs, quote(bid))
	}
	if hidden := len(need.Bids) - maxBids; hidden > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("%d more bids are on the task's page.", hidden))
	}

	switch {
	case a.patch != nil:
		paragraphs = append(paragraphs, "Their patch is the file "+a.patch.Name+" above.")
	case showsPatch(need):
		paragraphs = append(paragraphs, "Their patch could not be fetched. Read it on the task's page first.")
	}

	paragraphs = append(paragraphs, line(need.Why)+summary(need.Summary)+"\n"+markup.Literal(a.link))
	return provider.Outgoing{Text: strings.Join(paragraphs, "\n\n"), Buttons: buttons(item.Code, need)}
}

func showsPatch(need protocol.Need) bool {
	decidesOnResult := need.Kind == wire.NeedApproval || need.Kind == wire.NeedAcceptance
	return decidesOnResult && need.Post != nil && need.Post.PatchBytes > 0
}

func shownBids(need protocol.Need) []protocol.Post { return need.Bids[:min(len(need.Bids), maxBids)] }

func heading(kind wire.NeedKind) string {
	headings := map[wire.NeedKind]string{
		wire.NeedAnswer:     "A question",
		wire.NeedApproval:   "A result to approve",
		wire.NeedAcceptance: "A result to accept",
		wire.NeedAward:      "Bids to award",
		wire.NeedRetry:      "A failed task",
		wire.NeedHelp:       "A stuck task",
		wire.PlanEnded:      "A plan has ended",
	}
	return cmp.Or(headings[kind], "Something needs you")
}

func wireName(address string) string {
	if address == personal.Name {
		return "your personal wire"
	}
	_, name, _ := strings.Cut(address, "://")
	return markup.Literal(name)
}

// line makes one line of plain text from anything that a wire sent.
func line(text string) string { return markup.Literal(invisible.Spell(markup.Excerpt(text, maxLine))) }

func authorOf(post protocol.Post) string {
	return wire.Author{Handle: post.Author, Agent: post.AuthorAgent}.Name()
}

// quote shows a post under its author's name, as code, so that it holds no link or styling. Each line
// starts with a bar as well, since a message can be cut anywhere, and some apps end code at any "```".
func quote(post protocol.Post) string {
	words := strings.TrimSpace(invisible.Spell(post.Content.Inside()))
	if words == "" {
		return line(authorOf(post)) + " left no text that can be shown."
	}
	if post.Truncated {
		words += " …"
	}

	words = strings.NewReplacer("```", "'''", "\r\n", "\n│ ", "\n", "\n│ ", "\r", "\n│ ").Replace(words)
	return line(authorOf(post)) + " wrote:\n" + markup.Fence("│ "+words)
}

func summary(plan *protocol.PlanSummary) string {
	if plan == nil {
		return ""
	}

	var text string
	if plan.Cancelled > 0 {
		text = fmt.Sprintf(" Cancelled: %d.", plan.Cancelled)
	}
	if plan.Usage == nil {
		return text
	}

	var used []string
	if plan.Usage.CostUSD > 0 {
		used = append(used, fmt.Sprintf("$%.2f", plan.Usage.CostUSD))
	}
	if plan.Usage.Tokens > 0 {
		used = append(used, fmt.Sprintf("%d tokens", plan.Usage.Tokens))
	}
	if plan.Usage.Seconds > 0 {
		used = append(used, (time.Duration(max(1, plan.Usage.Seconds)) * time.Second).String())
	}
	if len(used) > 0 {
		text += " Its agents reported " + strings.Join(used, ", ") + "."
	}
	return text
}

// buttons leave out cancelling, which also cancels what waits for a task and is too easy to hit on a phone.
func buttons(code string, need protocol.Need) []provider.Button {
	var all []provider.Button
	for _, action := range need.Actions {
		switch {
		case action == wire.ActionCancel, action.Label() == "":
		case action == wire.ActionAward:
			for _, bid := range shownBids(need) {
				award := topic{code: code, action: action, bid: bid.ID}
				all = append(all, provider.Button{Label: "Award " + authorOf(bid), Command: award.command()})
			}
		default:
			choice := topic{code: code, action: action}
			all = append(all, provider.Button{Label: action.Label(), Command: choice.command()})
		}
	}
	return all
}

func outcomeOf(item state.DeskItem, task *protocol.Task) string {
	if item.Decision.Action == wire.ActionAward && task != nil {
		return fmt.Sprintf("You awarded #%s to %s.", item.Task, line(task.Holder))
	}

	formats := map[wire.OwnerAction]string{
		wire.ActionAnswer:   "You answered #%s.",
		wire.ActionApprove:  "You approved #%s.",
		wire.ActionAccept:   "You accepted #%s.",
		wire.ActionSendBack: "You sent #%s back.",
		wire.ActionRetry:    "You had #%s tried again.",
		wire.ActionRelease:  "You took #%s back from its holder.",
	}
	return fmt.Sprintf(cmp.Or(formats[item.Decision.Action], "You decided on #%s."), item.Task)
}

func whyClosed(item state.DeskItem) string {
	return cmp.Or(item.Outcome, fmt.Sprintf("#%s has changed since, or was dealt with elsewhere.", item.Task))
}
