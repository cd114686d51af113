package bridge

import (
	"cmp"
	"strings"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

type addressArgs struct {
	Provider string `json:"provider,omitempty" jsonschema:"Needed for the bridge to write to this contact before they have written"`
	Alias    string `json:"alias"`
	Source   string `json:"source"`
	Contact  string `json:"contact_ref"`
	Thread   string `json:"thread,omitempty"`
}

func (b *Bridge) address(args addressArgs) (provider.Address, error) {
	address := provider.Address{Provider: strings.ToLower(args.Provider), Alias: args.Alias, Source: args.Source, Contact: args.Contact, Thread: args.Thread}
	if args.Provider == "" {
		return address, nil
	}
	_, err := b.provider(args.Provider, func(provider.Traits) bool { return true })
	return b.canonical(address), err
}

// bindingView spells the contact both as the original's file does and as the tools' arguments do.
type bindingView struct {
	state.Binding
	ContactArgument string `json:"contact_ref"`
}

func (b *Bridge) listBindings(call, struct{}) ([]bindingView, error) {
	views := []bindingView{}
	for _, binding := range state.Bindings.List(b.store, "") {
		views = append(views, bindingView{binding, binding.Contact})
	}
	return views, nil
}

type setBindingArgs struct {
	addressArgs
	sessionArgs
	Mode   string `json:"mode,omitempty"`
	Person string `json:"person,omitempty" jsonschema:"In a group, the id of the one member who may approve requests and give commands"`
}

func (b *Bridge) setBinding(_ call, args setBindingArgs) (view bindingView, err error) {
	address, badAddress := b.address(args.addressArgs)
	mode, badMode := parseMode(args.Mode, state.RouteOrSpawn)
	if err := cmp.Or(badAddress, badMode); err != nil {
		return view, err
	}
	err = b.store.Update(func(tx *state.Tx) error {
		tx.Restore(address)
		bind(tx, state.Binding{Address: address, SessionID: args.SessionID, Mode: mode, Person: args.Person})
		view.Binding, _ = state.Bindings.Get(tx, state.AddressKey(address))
		return nil
	})
	view.ContactArgument = view.Contact
	return view, err
}

type deletedResult struct {
	Deleted bool `json:"deleted"`
}

func (b *Bridge) deleteBinding(_ call, args addressArgs) (result deletedResult, err error) {
	address, err := b.address(args)
	if err != nil {
		return result, err
	}
	err = b.store.Update(func(tx *state.Tx) error {
		if result.Deleted = tx.Unbind(address); address.Thread != "" {
			return nil
		}
		// Someone who is no longer bound approves nothing.
		for key, s := range state.Sessions.Scan(tx, "") {
			if s.Owner != nil && s.Owner.SameChat(address) {
				s.Owner = nil
				state.Sessions.Put(tx, key, s)
			}
		}
		return nil
	})
	return result, err
}
