package bridge

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/url"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

type channelOptions struct {
	Source    *string  `json:"source,omitempty"`
	Mode      string   `json:"mode,omitempty" jsonschema:"spawn, route or route-or-spawn"`
	Allow     []string `json:"allow,omitempty" jsonschema:"The ids of the only contacts or people to let in"`
	AutoReply *bool    `json:"auto_reply,omitempty" jsonschema:"Send each turn's answer to the chat"`
}

// set replaces a setting only if its argument was given.
func set[T any](setting, argument *T) {
	if argument != nil {
		*setting = *argument
	}
}

// apply changes what was given and keeps the rest, so that a change to one setting opens no other door.
func (o channelOptions) apply(channel *state.Channel, p provider.Provider, alias string, defaultMode state.Mode) (err error) {
	traits := p.Traits()
	channel.Provider, channel.Alias = traits.Name, cmp.Or(alias, traits.DefaultAlias)
	set(&channel.Source, o.Source)
	set(&channel.AutoReply, o.AutoReply)
	if o.Allow != nil {
		channel.Allow = nil
	}
	for _, id := range o.Allow {
		channel.Allow = append(channel.Allow, p.Canonical(provider.Address{Contact: id}).Contact)
	}
	if channel.Alias == "" {
		return errors.New("alias is required")
	}
	if channel.AutoReply && !traits.Sends {
		return errors.New("auto_reply needs a provider that can send")
	}
	channel.Mode, err = parseMode(o.Mode, cmp.Or(channel.Mode, defaultMode))
	return err
}

type endpointArgs struct {
	Slug     string `json:"slug"`
	Provider string `json:"provider" jsonschema:"agentpush, telegram, whatsapp, slack, generic or native"`
	Alias    string `json:"alias"`
	channelOptions
	Secret      *string `json:"secret,omitempty" jsonschema:"Signs its webhooks. Generated if left out; empty for the bridge's bearer token instead"`
	Enabled     *bool   `json:"enabled,omitempty"`
	VerifyToken string  `json:"verify_token,omitempty" jsonschema:"For WhatsApp's handshake"`
	ReplyURL    string  `json:"reply_url,omitempty" jsonschema:"Where the generic provider posts outgoing messages"`
}

type endpointView struct {
	Slug       string     `json:"slug"`
	Provider   string     `json:"provider"`
	Alias      string     `json:"alias"`
	Source     string     `json:"source,omitempty"`
	Mode       state.Mode `json:"mode"`
	Enabled    bool       `json:"enabled"`
	Allow      []string   `json:"allow,omitempty"`
	AutoReply  bool       `json:"auto_reply,omitempty"`
	CreatedTs  int64      `json:"createdTs"`
	LastSeenTs int64      `json:"lastSeenTs,omitempty"`
	HasSecret  bool       `json:"has_secret"`
	Secret     string     `json:"secret,omitempty"`
	Note       string     `json:"note,omitempty"`
}

func viewEndpoint(e state.Endpoint) endpointView {
	return endpointView{
		Slug: e.Slug, Provider: e.Provider, Alias: e.Alias, Source: e.Source, Mode: e.Mode, Enabled: e.Enabled,
		Allow: e.Allow, AutoReply: e.AutoReply, CreatedTs: e.CreatedTs, LastSeenTs: e.LastSeenTs, HasSecret: e.Secret != "",
	}
}

func newSecret() string {
	var secret [32]byte
	rand.Read(secret[:])
	return hex.EncodeToString(secret[:])
}

func isWebURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

func (b *Bridge) createEndpoint(_ call, args endpointArgs) (view endpointView, err error) {
	p, err := b.provider(args.Provider, func(t provider.Traits) bool { return t.Webhooks })
	if err != nil {
		return view, err
	}
	if err := checkName("slug", args.Slug); err != nil {
		return view, err
	}
	if args.ReplyURL != "" && !isWebURL(args.ReplyURL) {
		return view, errors.New("reply_url must start with http:// or https://")
	}
	err = b.store.Update(func(tx *state.Tx) error {
		e, existed := state.Endpoints.Get(tx, state.KeyOf(args.Slug))
		before := e.Channel
		if err := args.apply(&e.Channel, p, args.Alias, state.RouteOrSpawn); err != nil {
			return err
		}
		b.changeAllow(tx, before, e.Channel)
		if !existed {
			e.Slug, e.Enabled, e.CreatedTs = args.Slug, true, now()
		}
		set(&e.Enabled, args.Enabled)
		e.VerifyToken, e.ReplyURL = cmp.Or(args.VerifyToken, e.VerifyToken), cmp.Or(args.ReplyURL, e.ReplyURL)
		var generated string
		if args.Secret != nil {
			e.Secret = *args.Secret
		} else if !existed {
			generated = newSecret()
			e.Secret = generated
		}
		if e.ReplyURL != "" && e.Secret == "" {
			return errors.New("a reply_url needs a secret, which signs what is sent to it")
		}
		state.Endpoints.Put(tx, state.KeyOf(e.Slug), e)
		view = viewEndpoint(e)
		view.Secret = generated
		return nil
	})
	if from := p.Traits().SecretFrom; view.Secret != "" && from != "" {
		view.Note = "This provider signs with a secret of its own. Call again with secret set to " + from + "."
	}
	return view, err
}

func (b *Bridge) listEndpoints(call, struct{}) ([]endpointView, error) {
	views := []endpointView{}
	for _, endpoint := range state.Endpoints.List(b.store, "") {
		views = append(views, viewEndpoint(endpoint))
	}
	return views, nil
}

type slugArgs struct {
	Slug string `json:"slug"`
}

func (b *Bridge) deleteEndpoint(_ call, args slugArgs) (result deletedResult, err error) {
	err = b.store.Update(func(tx *state.Tx) error {
		result.Deleted = state.Endpoints.Delete(tx, state.KeyOf(args.Slug))
		return nil
	})
	return result, err
}
