package tools

import (
	"cmp"
	"fmt"
	"slices"

	"agentgram/internal/bridge/outbox"
	"agentgram/internal/bridge/state"
	"agentgram/internal/clock"
	"agentgram/internal/protocol"
)

// Outbox has the tools for the messages that have not been delivered.
type Outbox struct {
	Store  *state.Store
	Outbox *outbox.Outbox
}

func (o Outbox) register(r registry) {
	add(r, "outbox_list", reads, o.list,
		"List the answers that wait to be sent, and those that could not be delivered.")
	add(r, "outbox_retry", reachesOut, o.retry, "Send again one message that could not be delivered, or all of them.")
}

type letterView struct {
	ID        uint64 `json:"id"`
	Status    string `json:"status"`
	Provider  string `json:"provider"`
	Alias     string `json:"alias"`
	Contact   string `json:"contact_ref"`
	SessionID string `json:"sessionId,omitempty"`
	Text      string `json:"text,omitempty"`
	Attempts  int    `json:"attempts"`
	Error     string `json:"error,omitempty"`
	CreatedAt string `json:"createdAt"`
}

func viewLetter(letter state.Letter, status string) letterView {
	return letterView{
		ID:        letter.Number,
		Status:    status,
		Provider:  letter.To.Provider,
		Alias:     letter.To.Alias,
		Contact:   letter.To.Contact,
		SessionID: letter.SessionID,
		Text:      letter.Message.Text,
		Attempts:  letter.Failures,
		Error:     letter.Error,
		CreatedAt: clock.Format(letter.CreatedTs),
	}
}

type lettersArgs struct {
	protocol.IgnoredArgs
	After int `json:"after,omitempty" jsonschema:"The highest id of the last page, to get later ones"`
	Limit int `json:"limit,omitempty" jsonschema:"100 unless given, and at most 500"`
}

func (o Outbox) list(_ call, args lettersArgs) ([]letterView, error) {
	views := []letterView{}
	err := o.Store.View(func(tx *state.Tx) {
		for _, letter := range state.Outbox.Scan(tx, "") {
			views = append(views, viewLetter(letter, "waiting"))
		}
		for _, letter := range state.Failed.Scan(tx, "") {
			views = append(views, viewLetter(letter, "failed"))
		}
	})

	views = slices.DeleteFunc(views, func(v letterView) bool { return v.ID <= uint64(args.After) })
	slices.SortFunc(views, func(a, b letterView) int { return cmp.Compare(a.ID, b.ID) })
	views = views[:min(len(views), pageSize(args.Limit))]

	// Within a page, "waiting" comes before "failed".
	slices.SortStableFunc(views, func(a, b letterView) int { return cmp.Compare(b.Status, a.Status) })
	return views, err
}

type resendArgs struct {
	ID int `json:"id,omitempty" jsonschema:"From outbox_list. Leave it out for all"`
}

func (o Outbox) retry(_ call, args resendArgs) (retryResult, error) {
	var result retryResult
	err := o.Store.Update(func(tx *state.Tx) error {
		result.Queued = o.Outbox.Retry(tx, func(letter state.Letter) bool {
			return args.ID == 0 || letter.Number == uint64(args.ID)
		})
		if result.Queued == 0 && args.ID != 0 {
			return fmt.Errorf("there is no failed message %d that can be sent again; see outbox_list", args.ID)
		}
		return nil
	})
	return result, err
}
