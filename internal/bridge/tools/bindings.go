package tools

import (
	"strings"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
	"agentgram/internal/protocol"
)

// Bindings are the tools that say which session gets a contact's messages.
type Bindings struct {
	Store     *state.Store
	Providers provider.Set
}

func (b Bindings) register(r registry) {
	add(r, "binding_list", reads, b.list, "List which session gets each contact's messages.")
	add(r, "binding_set", changes, b.set, "Have a session get a contact's messages, without sending anything.")
	add(r, "binding_delete", changes, b.delete, "Stop routing a contact's messages.")
}

type addressArgs struct {
	Provider string `json:"provider,omitempty" jsonschema:"Needed for the bridge to write to this contact before they have written"`
	Alias    string `json:"alias"`
	Source   string `json:"source"`
	Contact  string `json:"contact_ref"`
	Thread   string `json:"thread,omitempty"`
}

func (b Bindings) address(args addressArgs) (provider.Address, error) {
	if args.Provider != "" {
		if _, err := b.Providers.Find(args.Provider, provider.Exists); err != nil {
			return provider.Address{}, err
		}
	}

	return b.Providers.Canonical(provider.Address{
		Provider: strings.ToLower(args.Provider),
		Alias:    args.Alias,
		Source:   args.Source,
		Contact:  args.Contact,
		Thread:   args.Thread,
	}), nil
}

// bindingView names the contact both as agentproto's file does and as the tools' arguments do.
type bindingView struct {
	state.Binding
	ContactArgument string `json:"contact_ref"`
}

func viewBinding(binding state.Binding) bindingView {
	return bindingView{Binding: binding, ContactArgument: binding.Contact}
}

func (b Bindings) list(call, protocol.IgnoredArgs) ([]bindingView, error) {
	views := []bindingView{}
	for _, binding := range state.Bindings.List(b.Store, "") {
		views = append(views, viewBinding(binding))
	}
	return views, nil
}

type setBindingArgs struct {
	addressArgs
	sessionArgs
	Mode   string `json:"mode,omitempty"`
	Person string `json:"person,omitempty" jsonschema:"The id of the one person there who may approve requests and give commands"`
}

func (b Bindings) set(_ call, args setBindingArgs) (bindingView, error) {
	address, err := b.address(args.addressArgs)
	if err != nil {
		return bindingView{}, err
	}
	mode, err := state.ParseMode(args.Mode, state.RouteOrSpawn)
	if err != nil {
		return bindingView{}, err
	}

	var stored state.Binding
	err = b.Store.Update(func(tx *state.Tx) error {
		tx.Restore(address)
		access.Bind(tx, state.Binding{Address: address, SessionID: args.SessionID, Mode: mode, Person: args.Person})
		stored, _ = state.Bindings.Get(tx, state.AddressKey(address))
		if args.Person != "" {
			access.NameApprover(tx, stored)
		}
		return nil
	})
	return viewBinding(stored), err
}

func (b Bindings) delete(_ call, args addressArgs) (deletedResult, error) {
	address, err := b.address(args)
	if err != nil {
		return deletedResult{}, err
	}

	var result deletedResult
	err = b.Store.Update(func(tx *state.Tx) error {
		result.Deleted = access.Unbind(tx, address)
		return nil
	})
	return result, err
}
