package tools

import (
	"agentgram/internal/bridge/attached"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/state"
	"agentgram/internal/bridge/wirechannel"
)

// Inbox has the tools with which an attached session gets its turns.
type Inbox struct {
	Store   *state.Store
	Fetcher attached.Fetcher
}

func (i Inbox) register(r registry) {
	add(r, "inbound_next", adds, i.next,
		"Fetch the messages that wait for a session which the bridge did not start. Passing the last cursor "+
			"acknowledges what came before it.")
	add(r, "inbound_prompted", adds, i.prompted,
		"Tell the owner, if they have written to an attached session, that it waits on a prompt in its terminal.")
	add(r, "wire_follow", adds, i.follow, "Have replies, bids and results for a post on the wire wake a session.")
}

func (i Inbox) next(c call, args remote.NextArgs) (remote.NextResult, error) {
	return i.Fetcher.Next(c, args, c.deadline(args.Wait))
}

func (i Inbox) prompted(_ call, args remote.PromptedArgs) (okResult, error) {
	return okResult{OK: true}, i.Fetcher.Replies.Prompted(args.SessionID, args.Prompt)
}

func (i Inbox) follow(_ call, args remote.FollowArgs) (okResult, error) {
	return okResult{OK: true}, wirechannel.Follow(i.Store, args.SessionID, args.ID)
}
