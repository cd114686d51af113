package outbox

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// recorded makes one request, and stores which session wrote the part before anything else is sent.
// Until the provider has answered, the part is in doubt: a crash or a lost answer can leave it in
// the chat under an id that the bridge does not know. So nothing is sent while the state cannot be written.
func (s *Sender) recorded(ctx context.Context, shipment Shipment, request provider.Step) error {
	doubt := state.AddressKey(shipment.To.Chat()) + state.KeyOf(uuid.NewString())
	err := s.Store.Update(func(tx *state.Tx) error {
		if err := maySend(tx, shipment); err != nil {
			return err
		}
		if shipment.Edits == "" {
			text := shipment.Message.Text
			state.Doubts.Put(tx, doubt, state.Doubt{SessionID: shipment.SessionID, Text: text, Ts: tx.Now()})
		}
		return nil
	})
	if err != nil {
		return err
	}

	receipt, failure := s.request(ctx, shipment, request)
	if _, refused := errors.AsType[*provider.Refusal](failure); failure != nil && !refused {
		return errors.Join(failure, s.Store.Update(func(tx *state.Tx) error {
			keepOnce(tx, shipment, doubt)
			return nil
		}))
	}

	// The part is in the chat now, so it is the record that is tried again and never the request.
	err = s.Store.Insist(ctx, func(tx *state.Tx) error {
		state.Doubts.Delete(tx, doubt)
		if failure == nil {
			repliesFrom := remember(tx, shipment, receipt)
			shipment.OnStep(tx, Part{Number: shipment.StepsDone + 1, Receipt: receipt, RepliesFrom: repliesFrom})
		}
		return nil
	})
	return cmp.Or(failure, err)
}

// maySend is asked before everything that the bridge sends, so this is where a contact who was cut
// off stops getting anything.
func maySend(tx *state.Tx, shipment Shipment) error {
	if tx.Revoked(shipment.To) {
		return &provider.Refusal{
			Message:    state.RevokedReason,
			Suggestion: "The owner can let them in again, with allow or binding_set.",
		}
	}
	if shipment.Wanted != nil {
		return shipment.Wanted(tx)
	}
	return nil
}

// keepOnce leaves one doubt for a message, however many of its tries had no answer.
func keepOnce(tx *state.Tx, shipment Shipment, latest state.Key) {
	for key, doubt := range state.Doubts.Scan(tx, state.AddressKey(shipment.To.Chat())) {
		if key != latest && doubt.SessionID == shipment.SessionID && doubt.Text == shipment.Message.Text {
			state.Doubts.Delete(tx, key)
		}
	}
}

// remember notes which session wrote a part, so that a reply to it finds that session. It returns
// the address that replies will come from.
func remember(tx *state.Tx, shipment Shipment, receipt provider.Receipt) provider.Address {
	to := shipment.To
	to.Contact = cmp.Or(receipt.Contact, to.Contact)
	if receipt.Source != "" && receipt.Source != to.Source && !endpointSetsSource(tx, to) {
		to.Source = receipt.Source
	}

	for _, ref := range receipt.Refs {
		key := state.SentKey(to, ref)
		if shipment.SessionID == "" {
			key = state.OwnKey(to, ref)
		}
		if ref != "" {
			state.Sent.Put(tx, key, state.Origin{SessionID: shipment.SessionID, Ts: tx.Now()})
		}
	}
	return to
}

// endpointSetsSource reports whether replies will carry the address's source, whatever the provider says.
func endpointSetsSource(tx *state.Tx, to provider.Address) bool {
	for _, endpoint := range state.Endpoints.Scan(tx, "") {
		if to.Source != "" && endpoint.Alias == to.Alias && endpoint.Source == to.Source {
			return true
		}
	}
	return false
}
