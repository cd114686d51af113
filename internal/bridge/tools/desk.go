package tools

import (
	"errors"

	"agentgram/internal/bridge/desk"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// Desk has the tool that says who gets the desk in their chat.
type Desk struct {
	Store     *state.Store
	Providers provider.Set
}

func (d Desk) register(r registry) {
	add(r, "desk_set", changes, d.set,
		"Say who is told what needs the owner on their wires, and may decide it. By default it is whoever paired.")
}

type deskArgs struct {
	Enabled  *bool  `json:"enabled,omitempty" jsonschema:"false turns it off"`
	Provider string `json:"provider,omitempty"`
	Alias    string `json:"alias,omitempty"`
	Source   string `json:"source,omitempty"`
	Contact  string `json:"contact_ref,omitempty" jsonschema:"One person's own id. Leave it out for whoever paired"`
}

type deskResult struct {
	Enabled bool `json:"enabled"`
	// Owner is left out while nobody gets the desk.
	Owner *state.Person `json:"owner,omitempty"`
}

func (d Desk) set(_ call, args deskArgs) (deskResult, error) {
	owner, err := d.person(args)
	if err != nil {
		return deskResult{}, err
	}
	setting := state.DeskSetting{Off: args.Enabled != nil && !*args.Enabled, Owner: owner}

	result := deskResult{Enabled: !setting.Off}
	err = d.Store.Update(func(tx *state.Tx) error {
		state.DeskSettings.Put(tx, state.DeskKey, setting)
		if owner, found := desk.Owner(tx, d.Providers); found {
			result.Owner = &owner
		}
		return nil
	})
	return result, err
}

// person is nil if the arguments name nobody.
func (d Desk) person(args deskArgs) (*state.Person, error) {
	given := provider.Address{Provider: args.Provider, Alias: args.Alias, Source: args.Source, Contact: args.Contact}
	if given == (provider.Address{}) {
		return nil, nil
	}
	if given.Provider == "" || given.Alias == "" || given.Contact == "" {
		return nil, errors.New("to name a person, give provider, alias and contact_ref")
	}

	app, err := d.Providers.Find(given.Provider, provider.Sends)
	if err != nil {
		return nil, err
	}
	given.Provider = app.Traits().Name
	address := app.Canonical(given)
	return &state.Person{Address: address, ID: address.Contact}, nil
}
