package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/clock"
)

const (
	maxFrame     = 4 << 20
	pingInterval = 30 * time.Second
)

// Listen uses Socket Mode, and reconnects whenever Slack asks it to.
func (p *Provider) Listen(ctx context.Context, feed provider.Feed) error {
	for {
		started := feed.Clock.Now()
		if err := p.connect(ctx, feed); err != nil {
			return err
		}
		if err := feed.Clock.Sleep(ctx, time.Second-feed.Clock.Since(started)); err != nil {
			return err
		}
	}
}

type frame struct {
	Type     string
	Envelope string `json:"envelope_id"`
	Payload  json.RawMessage
}

type acknowledgement struct {
	Envelope string `json:"envelope_id"`
}

// connect reads one socket until Slack asks for another.
func (p *Provider) connect(ctx context.Context, feed provider.Feed) error {
	socket, err := p.dial(ctx, feed.Alias)
	if err != nil {
		return err
	}
	defer func() { _ = socket.CloseNow() }()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go closeIfSilent(ctx, feed.Clock, socket)

	for {
		var received frame
		if err := wsjson.Read(ctx, socket, &received); err != nil {
			return fmt.Errorf("read Slack's socket: %w", err)
		}
		if received.Type == "disconnect" {
			return nil
		}

		// A frame that cannot be read has no messages, and is acknowledged all the same.
		inbound, _ := p.Parse(ctx, feed.Alias, received.Payload)
		if err := feed.Deliver(inbound.Messages, ""); err != nil {
			return err
		}

		if received.Envelope != "" {
			if err := wsjson.Write(ctx, socket, acknowledgement{Envelope: received.Envelope}); err != nil {
				return fmt.Errorf("write to Slack's socket: %w", err)
			}
		}
	}
}

// socketURL is a secret, and works once.
func (p *Provider) socketURL(ctx context.Context, alias string) (string, error) {
	credential, _ := p.accounts.Credential(alias)
	if credential.AppToken == "" {
		return "", fmt.Errorf("the credential %q has no app_token, which Socket Mode needs; "+
			"add one with credential_set", alias)
	}

	var opened struct{ URL string }
	err := p.call(ctx, credential.AppToken, "apps.connections.open", provider.Form(nil), &opened)
	return opened.URL, err
}

func (p *Provider) dial(ctx context.Context, alias string) (*websocket.Conn, error) {
	address, err := p.socketURL(ctx, alias)
	if err != nil {
		return nil, err
	}

	socket, _, err := websocket.Dial(ctx, address, nil) //nolint:bodyclose // the library owns the body
	if err != nil {
		return nil, fmt.Errorf("open Slack's socket: %w", provider.WithoutURL(err))
	}
	socket.SetReadLimit(maxFrame)
	return socket, nil
}

// closeIfSilent closes a socket that has stopped answering, as one does when a laptop wakes elsewhere.
func closeIfSilent(ctx context.Context, clock clock.Clock, socket *websocket.Conn) {
	for {
		if err := clock.Sleep(ctx, pingInterval); err != nil {
			return
		}

		ping, cancel := context.WithTimeout(ctx, pingInterval)
		err := socket.Ping(ping)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			_ = socket.CloseNow()
		}
	}
}
