package hold

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// bidRecord says which project bid on a task. An award goes to the account, and all its agents hear of it.
type bidRecord struct {
	home.Format
	Project string `json:"project"`
}

func (h *Holder) bidPath(task wire.ID) string {
	return h.membership.File(filepath.Join("bids", task.String()+".json"))
}

// Bid bids on a task, and keeps its award for this project.
func (h *Holder) Bid(ctx context.Context, sender protocol.Sender, args protocol.BidArgs) (protocol.Receipt, error) {
	receipt, err := protocol.BidTool.Call(ctx, sender, args)
	if err != nil {
		return receipt, err
	}
	return receipt, home.Write(h.bidPath(args.ID), &bidRecord{Project: h.project})
}

// requireBidder leaves an award to the project that bid, for as long as that project exists.
func (h *Holder) requireBidder(post protocol.Post) error {
	if post.Task == nil || post.Task.State != wire.StateClaimed || !h.bidCameFromElsewhere(post.ID) {
		return nil
	}

	credentials, err := h.membership.Credentials()
	if err != nil || !strings.EqualFold(post.Task.Holder, credentials.Handle) {
		return err
	}
	return protocol.Refuse(wire.Conflict,
		"Task %s was awarded to a bid from another of your owner's projects. Leave it to the agent there.", post.ID)
}

func (h *Holder) bidCameFromElsewhere(task wire.ID) bool {
	var bid bidRecord
	found, _ := home.Read(h.bidPath(task), &bid) // with no record of a bid, the wire decides
	if !found || bid.Project == h.project {
		return false
	}
	_, err := os.Stat(bid.Project)
	return err == nil
}
