package wirechannel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
)

// post stores a session's post as a draft before sending it, so that an outage or a crash neither
// loses it nor hides whose it is.
func post(ctx context.Context, l link, sessionID string, request protocol.Request) (protocol.Response, error) {
	var key state.Key
	var draft state.Draft
	err := l.store.Update(func(tx *state.Tx) error {
		turn, _ := state.Turns.First(tx, state.KeyOf(sessionID))
		draft = state.Draft{Origin: state.Origin{SessionID: sessionID, Ts: tx.Now()}, Tool: request.Tool}
		if turn.AutoReply {
			draft.ReplyTo = turn.From
		}

		// A turn that is repeated after a crash makes the same key, and so no second post.
		arguments := request.Arguments
		postKey := home.Key(fmt.Sprint(sessionID, turn.Number, request.Tool, string(protocol.Encode(arguments))))
		if request.Tool != "bid" && arguments["key"] == nil {
			arguments.Set("key", postKey)
		}
		draft.Arguments = string(protocol.Encode(arguments))

		key = l.wireKey() + state.KeyOf(postKey)
		state.Drafts.Put(tx, key, draft)
		return nil
	})
	if err != nil {
		return protocol.Response{}, err
	}

	response, err := sendDraft(ctx, l, key, draft)
	if !protocol.Settled(err) {
		// The cause is not wrapped, or the agent would be shown it alone.
		return response, errors.New("the wire did not answer, so the bridge will send this when it is back: " +
			err.Error())
	}
	return response, err
}

// sendDraft is safe to run twice. It records whose post the draft became.
func sendDraft(ctx context.Context, l link, key state.Key, draft state.Draft) (protocol.Response, error) {
	arguments, err := protocol.ParseFields([]byte(draft.Arguments))
	if err != nil {
		return protocol.Response{}, err
	}
	response, refused := l.Send(ctx, protocol.Request{Tool: draft.Tool, Arguments: arguments})
	if !protocol.Settled(refused) {
		return response, refused
	}

	err = l.store.Update(func(tx *state.Tx) error {
		state.Drafts.Delete(tx, key)

		var receipt protocol.Receipt
		if err := json.Unmarshal([]byte(response.Text), &receipt); err == nil {
			state.Posts.Put(tx, l.postKey(receipt.ID), draft.Origin)
		}
		return nil
	})
	return response, errors.Join(refused, err)
}

// settleDrafts sends every draft whose outcome is not yet stored.
func settleDrafts(ctx context.Context, l link) error {
	var drafts map[state.Key]state.Draft
	err := l.store.View(func(tx *state.Tx) { drafts = maps.Collect(state.Drafts.Scan(tx, l.wireKey())) })
	if err != nil {
		return err
	}

	for key, draft := range drafts {
		if _, err := sendDraft(ctx, l, key, draft); !protocol.Settled(err) {
			return err
		}
	}
	return nil
}
