package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"agentgram/internal/bridge/provider"
)

const (
	longPollSeconds = 30
	// Telegram drops updates after a day, and after a quiet week numbers them from a random
	// value, which an old offset could discard.
	offsetLifetime = 48 * time.Hour
)

type pollRequest struct {
	Offset  json.Number `json:"offset,omitempty"`
	Timeout int         `json:"timeout"`
	Updates []string    `json:"allowed_updates"`
}

// Listen long-polls. Asking with a higher offset is what confirms an update, so that happens
// only after the update is stored.
func (p *Provider) Listen(ctx context.Context, feed provider.Feed) error {
	token, err := p.token(feed.Alias)
	if err != nil {
		return err
	}

	_, taken := p.polling.LoadOrStore(token, true)
	if taken {
		return errors.New("another watcher of this bridge already polls this bot; stop one of them")
	}
	defer p.polling.Delete(token)

	// Commands work without a menu, so a failure here must not keep messages from arriving.
	if len(feed.Menu) > 0 {
		_ = p.SetMenu(ctx, feed.Alias, feed.Menu)
	}

	// The first request returns at once, so that the watcher shows as healthy without a wait.
	for wait := 0; ; wait = longPollSeconds {
		started := feed.Clock.Now()
		received, err := p.poll(ctx, feed, wait)
		if err != nil {
			return err
		}

		// A server that ignores the timeout is asked at most once a second.
		if received == 0 && wait > 0 {
			if err := feed.Clock.Sleep(ctx, time.Second-feed.Clock.Since(started)); err != nil {
				return err
			}
		}
	}
}

// poll delivers one answer's updates, and returns how many there were.
func (p *Provider) poll(ctx context.Context, feed provider.Feed, wait int) (int, error) {
	request := pollRequest{Timeout: wait, Updates: wantedUpdates()}
	if position, age := feed.Cursor(); age < offsetLifetime {
		request.Offset = json.Number(position)
	}

	var updates []json.RawMessage
	if err := p.call(ctx, feed.Alias, "getUpdates", provider.JSON(request), &updates); err != nil {
		return 0, err
	}

	var messages []provider.Message
	var next string
	for _, raw := range updates {
		var numbered struct {
			ID int64 `json:"update_id"`
		}
		if err := json.Unmarshal(raw, &numbered); err == nil {
			next = strconv.FormatInt(numbered.ID+1, 10)
		}

		// An update that cannot be read is passed over, or it would block all that follow.
		inbound, err := p.Parse(ctx, feed.Alias, raw)
		if errors.Is(err, provider.ErrUnavailable) {
			return 0, err
		}
		messages = append(messages, inbound.Messages...)
	}
	return len(updates), feed.Deliver(messages, next)
}
