package importer

import (
	"fmt"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

const alreadyThere = "the bridge already has it"

// Report counts what was taken over, and names what was not.
type Report struct {
	Endpoints int      `json:"endpoints"`
	BotTokens int      `json:"bot_tokens"`
	Imports   int      `json:"imports"`
	Cursors   int      `json:"cursors"`
	Bindings  int      `json:"bindings"`
	Skipped   []string `json:"skipped,omitempty"`
}

func (r *Report) skip(name, reason string) {
	r.Skipped = append(r.Skipped, fmt.Sprintf("%s: %s", name, reason))
}

// Check says why agentproto's folder cannot be taken over. It needs no state.
func Check(dir string) error {
	_, err := readAgentproto(dir)
	return err
}

// TakeOver copies agentproto's settings from its folder, keeping whatever the bridge already has.
func TakeOver(store *state.Store, providers provider.Set, dir string) (Report, error) {
	found, err := readAgentproto(dir)
	if err != nil {
		return Report{}, err
	}

	var report Report
	err = store.Update(func(tx *state.Tx) error {
		report.Endpoints = takeEndpoints(tx, &report, providers, found.endpoints)
		report.BotTokens = takeRecords(tx, &report, "bot token", state.Credentials, found.tokens)
		report.Imports = takeRecords(tx, &report, "import", state.Imports, found.imports)
		report.Cursors = takeRecords(tx, &report, "cursor", state.Cursors, found.cursors)
		report.Bindings = takeBindings(tx, &report, providers, found.bindings)
		return nil
	})
	return report, err
}

func takeEndpoints(tx *state.Tx, report *Report, providers provider.Set, endpoints []state.Endpoint) (taken int) {
	for _, endpoint := range endpoints {
		name := "endpoint " + endpoint.Slug
		_, badProvider := providers.Find(endpoint.Provider, provider.TakesWebhooks)
		mode, badMode := state.ParseMode(string(endpoint.Mode), state.RouteOrSpawn)

		switch {
		case state.Endpoints.Has(tx, state.KeyOf(endpoint.Slug)):
			report.skip(name, alreadyThere)
		case badProvider != nil:
			report.skip(name, badProvider.Error())
		case badMode != nil:
			report.skip(name, badMode.Error())
		default:
			endpoint.Mode = mode
			state.Endpoints.Put(tx, state.KeyOf(endpoint.Slug), endpoint)
			taken++
		}
	}
	return taken
}

func takeRecords[T any](tx *state.Tx, report *Report, kind string, table state.Table[T], all []record[T]) (taken int) {
	for _, r := range all {
		if table.Has(tx, r.key) {
			report.skip(kind+" "+r.name, alreadyThere)
			continue
		}
		table.Put(tx, r.key, r.value)
		taken++
	}
	return taken
}

func takeBindings(tx *state.Tx, report *Report, providers provider.Set, bindings []state.Binding) (taken int) {
	for _, binding := range bindings {
		binding.Address = providers.Canonical(binding.Address)
		if state.Bindings.Has(tx, state.AddressKey(binding.Address)) {
			report.skip("binding of "+binding.Contact, alreadyThere)
			continue
		}
		access.Bind(tx, binding)
		taken++
	}
	return taken
}
