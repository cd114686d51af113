package transmit

import (
	"cmp"
	"errors"
	"slices"

	"agentgram/internal/bridge/access"
	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// Contacts decides whom a session may write to.
type Contacts struct {
	Store     *state.Store
	Providers provider.Set
}

// Recipient is a whole address, and whether writing to it may bind it to the session.
type Recipient struct {
	Address provider.Address
	MayBind bool
}

// Find completes an address from those that a session which the bridge runs may write to.
func (c Contacts) Find(session state.Session, asked provider.Address) (Recipient, error) {
	// The session answers the first kind without naming them, and only the second are its own to bind.
	var implied, own []provider.Address
	err := c.Store.View(func(tx *state.Tx) {
		turn, _ := state.Turns.First(tx, state.KeyOf(session.ID))
		if turn.From.Contact != "" && turn.From.Provider != state.WireProvider {
			implied = append(implied, turn.From)
		}
		for _, binding := range tx.BindingsOf(session.ID) {
			own = append(own, binding.Address)
		}
	})
	if err != nil {
		return Recipient{}, err
	}

	if session.Owner != nil {
		implied = append(implied, session.Owner.Address)
	}
	own = append(own, session.Contacts...)
	if asked.Contact == "" && len(implied) == 0 && len(own) > 1 {
		return Recipient{}, errors.New("this session has several contacts; name one in contact_ref")
	}

	for _, known := range slices.Concat(implied, own) {
		if to, agrees := c.complete(asked, known); agrees {
			return Recipient{Address: to, MayBind: slices.Contains(own, known) && to.Thread == known.Thread}, nil
		}
	}
	return Recipient{}, errors.New("this session may write only to the contacts that are bound to it " +
		"or were listed when it started")
}

// complete fills each address's gaps from the other, and reports whether they then agree.
func (c Contacts) complete(asked, known provider.Address) (provider.Address, bool) {
	fill := func(address, from provider.Address) provider.Address {
		return c.Providers.Canonical(provider.Address{
			Provider: cmp.Or(address.Provider, from.Provider),
			Alias:    cmp.Or(address.Alias, from.Alias),
			Source:   cmp.Or(address.Source, from.Source),
			Contact:  cmp.Or(address.Contact, from.Contact),
		})
	}
	to := fill(asked, known)
	allowed := fill(known, asked)

	// Leave to write to a person is no leave to write to them in a room that others read.
	if p, ok := c.Providers[to.Provider]; ok && p.Traits().Rooms {
		allowed.Source = known.Source
	}

	agrees := to == allowed
	to.Thread = cmp.Or(asked.Thread, known.Thread)
	return to, agrees
}

// Paired returns the person who paired, for a session that writes to them with the owner's token.
func (c Contacts) Paired(sessionID string) (Recipient, error) {
	var recipient *Recipient
	err := c.Store.View(func(tx *state.Tx) {
		person := access.PairedPerson(tx)
		if person == nil {
			return
		}

		// A session that the bridge runs keeps its chat. A reply to this message still reaches the writer.
		binding, _ := state.Bindings.Get(tx, state.AddressKey(person.Address))
		holder := access.SessionOrAttached(tx, binding.SessionID)
		writer := access.SessionOrAttached(tx, sessionID)
		recipient = &Recipient{Address: person.Address, MayBind: holder.Attached() && writer.Attached()}
	})
	if err != nil {
		return Recipient{}, err
	}

	if recipient == nil {
		return Recipient{}, errors.New("nobody has paired with this bridge; " +
			"the owner can run `agentgram bridge pair telegram --attach`")
	}
	return *recipient, nil
}
