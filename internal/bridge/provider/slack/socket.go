package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"agentgram/internal/bridge/clock"
	"agentgram/internal/bridge/provider"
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

func (p *Provider) connect(ctx context.Context, feed provider.Feed) error {
	credential, _ := p.accounts.Credential(feed.Alias)
	if credential.AppToken == "" {
		return fmt.Errorf("the credential %q has no app_token, which Socket Mode needs; add one with credential_set", feed.Alias)
	}
	var opened struct{ URL string }
	if err := p.call(ctx, credential.AppToken, "apps.connections.open", provider.Form(nil), &opened); err != nil {
		return err
	}
	socket, _, err := websocket.Dial(ctx, opened.URL, nil) //nolint:bodyclose // the library owns the body
	if err != nil {
		return fmt.Errorf("open Slack's socket: %w", provider.WithoutURL(err))
	}
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(maxFrame)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go watchPulse(ctx, feed.Clock, socket)

	for {
		var frame struct {
			Type     string
			Envelope string `json:"envelope_id"`
			Payload  json.RawMessage
		}
		if err := wsjson.Read(ctx, socket, &frame); err != nil {
			return fmt.Errorf("read Slack's socket: %w", err)
		}
		if frame.Type == "disconnect" {
			return nil
		}
		inbound, _ := p.Parse(ctx, feed.Alias, frame.Payload)
		if err := feed.Deliver(inbound.Messages, ""); err != nil {
			return err
		}
		if frame.Envelope != "" {
			if err := wsjson.Write(ctx, socket, map[string]string{"envelope_id": frame.Envelope}); err != nil {
				return fmt.Errorf("write to Slack's socket: %w", err)
			}
		}
	}
}

// watchPulse closes a socket that has gone silent, as one does when a laptop wakes elsewhere.
func watchPulse(ctx context.Context, clock clock.Clock, socket *websocket.Conn) {
	for clock.Sleep(ctx, pingInterval) == nil {
		ping, cancel := context.WithTimeout(ctx, pingInterval)
		err := socket.Ping(ping)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			_ = socket.CloseNow()
		}
	}
}
