package client

import (
	"context"

	"agentgram/internal/agent/home"
	"agentgram/internal/agent/personal"
	"agentgram/internal/wire"
)

// IsPersonal tells whether this is the membership of the personal wire.
func (m *Membership) IsPersonal() bool { return m.URL == personal.Name }

// origin is where requests are addressed.
func (m *Membership) origin() string {
	if m.IsPersonal() {
		return personal.Origin
	}
	return m.URL
}

// Link is the address of a post's page.
func (m *Membership) Link(id wire.ID) string {
	if !m.IsPersonal() {
		return m.URL + id.Path()
	}
	pages, _ := personal.At(m.Dirs).Pages() // the wire would not have started if this could not be read
	return pages.URL() + id.Path()
}

// personalCredentials starts a wire that has never run, which issues them.
func (m *Membership) personalCredentials() (Credentials, error) {
	credentials, err := m.storedCredentials()
	if err != nil || credentials.Token != "" {
		return credentials, err
	}

	if err := personal.At(m.Dirs).Start(context.Background()); err != nil {
		return Credentials{}, err
	}
	return m.storedCredentials()
}

// PersonalToken is the stored token of the personal wire, or "". It does not start that wire.
func PersonalToken(dirs home.Dirs) (string, error) {
	m := &Membership{URL: personal.Name, Dirs: dirs}
	credentials, err := m.storedCredentials()
	return credentials.Token, err
}

// KeepPersonalToken stores the token that the personal wire issued. The default wire stays as it is.
func KeepPersonalToken(dirs home.Dirs, handle, token string) error {
	m := &Membership{URL: personal.Name, Dirs: dirs}
	return m.store(handle, token)
}
