// Package provider is the contract between the bridge and a chat app. Each app is a package
// below this one that implements Provider, embedding Base for whatever the app cannot do.
package provider

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"agentgram/internal/clock"
)

// Provider receives from and sends to one kind of chat app.
type Provider interface {
	Traits() Traits
	// Canonical writes an address the way this provider's inbound messages do.
	Canonical(Address) Address

	// Verify checks a webhook's signature over its raw body. The error is the reason given.
	Verify(header http.Header, body []byte, secret string, now time.Time) error
	// Handshake answers a GET on the webhook's URL, for providers that make one.
	Handshake(query url.Values, verifyToken string) (string, error)
	// Parse reads the body of a webhook for an alias. The error is a short code, answered with
	// status 400, unless it wraps ErrUnavailable.
	Parse(ctx context.Context, alias string, body []byte) (Inbound, error)

	// Listen fetches messages into the feed, with no public URL, until it fails or ctx ends.
	Listen(ctx context.Context, feed Feed) error
	// Fetch opens a file that someone sent.
	Fetch(ctx context.Context, alias string, file File) (io.ReadCloser, error)

	// Prepare cuts a message into the requests that send it, the same way every time.
	Prepare(to Address, message Outgoing) ([]Step, error)
	// Pace is how fast one chat may be written to: burst requests, then one in each interval.
	Pace(to Address) (interval time.Duration, burst int)
	// Typing shows, for a few seconds, that the message with this ref is being answered.
	Typing(ctx context.Context, to Address, ref string) error
	// Acknowledge tells the app that a button press was handled.
	Acknowledge(ctx context.Context, alias, press string) error

	// Invite checks that an account can be listened to, and says how a person sends it a pairing code.
	// With takeOver, it may end whatever else receives the account's messages.
	Invite(ctx context.Context, alias, code string, takeOver bool) (Invitation, error)

	Close()
}

// Traits are the fixed facts about a provider.
type Traits struct {
	Name                            string
	Webhooks, Listens, Sends, Pairs bool
	// DefaultAlias is used when a caller names none.
	DefaultAlias string
	// Public means that anyone can write to the account, so a watcher needs an allow list.
	Public bool
	// Rooms means that a source is a place which others read. With none, a message goes to the contact alone.
	Rooms bool
	// ChatApp means that a person reads what is sent, and no program.
	ChatApp bool
	// SplitsAt, if set, is the length at which the app cuts what a person sends into several messages.
	SplitsAt int
	// KeepsSlash means that the app takes "/name" for its own, so that a person has to type "!name".
	KeepsSlash bool
	// SecretFrom says where to find the webhook's secret, if the provider issues it.
	SecretFrom string
}

// Invitation tells a person where to send a pairing code.
type Invitation struct {
	// Bot is the account's name in the app, and Link opens a chat with it.
	Bot, Link string
}

// Step makes one request of a send. It may be called again after a failure.
type Step func(ctx context.Context) (Receipt, error)

// Feed is a listener's link to the bridge.
type Feed struct {
	Alias, Source string
	Interval      time.Duration
	Clock         clock.Clock
	// Menu lists the commands that the bridge obeys here, for an app that can show them.
	Menu []MenuItem
	// Cursor returns the stored position, and how long it has stood still.
	Cursor func() (position string, age time.Duration)
	// Deliver stores messages and the position after them, together and durably. Only once it
	// returns nil may the listener confirm them. An empty position leaves the cursor as it is.
	Deliver func(messages []Message, position string) error
}

// Base refuses everything. Providers embed it and override what they support.
type Base struct{}

func (Base) Canonical(address Address) Address                      { return address }
func (Base) Verify(http.Header, []byte, string, time.Time) error    { return ErrUnsupported }
func (Base) Handshake(url.Values, string) (string, error)           { return "", ErrUnsupported }
func (Base) Parse(context.Context, string, []byte) (Inbound, error) { return Inbound{}, ErrUnsupported }
func (Base) Listen(context.Context, Feed) error                     { return ErrUnsupported }
func (Base) Prepare(Address, Outgoing) ([]Step, error)              { return nil, ErrUnsupported }
func (Base) Pace(Address) (time.Duration, int)                      { return 0, 1 }
func (Base) Typing(context.Context, Address, string) error          { return ErrUnsupported }
func (Base) Close()                                                 {}

func (Base) Acknowledge(context.Context, string, string) error { return ErrUnsupported }

func (Base) Invite(context.Context, string, string, bool) (Invitation, error) {
	return Invitation{}, ErrUnsupported
}

func (Base) Fetch(context.Context, string, File) (io.ReadCloser, error) {
	return nil, ErrUnsupported
}
