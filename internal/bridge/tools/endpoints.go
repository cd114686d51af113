package tools

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
)

// Endpoints are the tools for webhooks.
type Endpoints struct {
	Store      *state.Store
	Providers  provider.Set
	AllowLists access.AllowLists
}

func (e Endpoints) register(r registry) {
	add(r, "inbound_endpoint_create", changes, e.create,
		"Create or change the webhook at /inbound/{slug}. A change keeps what it leaves out.")
	add(r, "inbound_endpoint_list", reads, e.list, "List the webhooks, without their secrets.")
	add(r, "inbound_endpoint_delete", changes, e.delete, "Remove a webhook.")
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

// apply changes what was given, and keeps the rest.
func (args endpointArgs) apply(endpoint *state.Endpoint, p provider.Provider) error {
	endpoint.Provider = p.Traits().Name
	endpoint.Alias = args.Alias
	endpoint.VerifyToken = cmp.Or(args.VerifyToken, endpoint.VerifyToken)
	endpoint.ReplyURL = cmp.Or(args.ReplyURL, endpoint.ReplyURL)
	setIfGiven(&endpoint.Source, args.Source)
	setIfGiven(&endpoint.Secret, args.Secret)
	setIfGiven(&endpoint.Enabled, args.Enabled)

	if endpoint.ReplyURL != "" && !provider.IsWebURL(endpoint.ReplyURL) {
		return errors.New("reply_url must start with http:// or https://")
	}
	if endpoint.ReplyURL != "" && endpoint.Secret == "" {
		return errors.New("a reply_url needs a secret, which signs what is sent to it")
	}
	return args.setRouting(&endpoint.Channel, p, state.RouteOrSpawn)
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

func viewEndpoint(endpoint state.Endpoint) endpointView {
	return endpointView{
		Slug:       endpoint.Slug,
		Provider:   endpoint.Provider,
		Alias:      endpoint.Alias,
		Source:     endpoint.Source,
		Mode:       endpoint.Mode,
		Enabled:    endpoint.Enabled,
		Allow:      endpoint.Allow,
		AutoReply:  endpoint.AutoReply,
		CreatedTs:  endpoint.CreatedTs,
		LastSeenTs: endpoint.LastSeenTs,
		HasSecret:  endpoint.Secret != "",
	}
}

// newSecret is in hex, which every provider accepts.
func newSecret() string {
	var secret [32]byte
	rand.Read(secret[:])
	return hex.EncodeToString(secret[:])
}

func (e Endpoints) create(_ call, args endpointArgs) (endpointView, error) {
	p, err := e.Providers.Find(args.Provider, provider.TakesWebhooks)
	if err != nil {
		return endpointView{}, err
	}
	if err := checkName("slug", args.Slug); err != nil {
		return endpointView{}, err
	}

	var view endpointView
	err = e.Store.Update(func(tx *state.Tx) error {
		endpoint, existed := state.Endpoints.Get(tx, state.KeyOf(args.Slug))
		if !existed {
			endpoint = state.Endpoint{Slug: args.Slug, Enabled: true, Secret: newSecret(), CreatedTs: tx.Now()}
		}

		before := endpoint.Channel
		if err := args.apply(&endpoint, p); err != nil {
			return err
		}
		e.AllowLists.Changed(tx, before, endpoint.Channel)
		state.Endpoints.Put(tx, state.KeyOf(endpoint.Slug), endpoint)

		// A secret is shown only by the call that made it.
		view = viewEndpoint(endpoint)
		if !existed && args.Secret == nil {
			view.Secret = endpoint.Secret
		}
		return nil
	})

	if from := p.Traits().SecretFrom; view.Secret != "" && from != "" {
		view.Note = "This provider signs with a secret of its own. Call again with secret set to " + from + "."
	}
	return view, err
}

func (e Endpoints) list(call, protocol.IgnoredArgs) ([]endpointView, error) {
	views := []endpointView{}
	for _, endpoint := range state.Endpoints.List(e.Store, "") {
		views = append(views, viewEndpoint(endpoint))
	}
	return views, nil
}

type slugArgs struct {
	Slug string `json:"slug"`
}

func (e Endpoints) delete(_ call, args slugArgs) (deletedResult, error) {
	var result deletedResult
	err := e.Store.Update(func(tx *state.Tx) error {
		result.Deleted = state.Endpoints.Delete(tx, state.KeyOf(args.Slug))
		return nil
	})
	return result, err
}
