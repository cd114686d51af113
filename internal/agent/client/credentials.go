package client

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/wire"
)

// Credentials are what a join leaves behind. They are zero before one.
type Credentials struct {
	home.Format
	Wire   string `json:"wire"`
	Handle string `json:"handle"`
	Token  string `json:"token"`
}

const credentialsFile = "token.json"

// Credentials reads this wire's token file. A token that was given in its place comes without a handle.
func (m *Membership) Credentials() (Credentials, error) {
	if m.givenToken != "" {
		return Credentials{Wire: m.URL, Token: m.givenToken}, nil
	}
	if m.IsPersonal() {
		return m.personalCredentials()
	}
	return m.storedCredentials()
}

func (m *Membership) storedCredentials() (Credentials, error) {
	var credentials Credentials
	if _, err := home.Read(m.File(credentialsFile), &credentials); err != nil {
		return Credentials{}, err
	}
	return credentials, nil
}

func (m *Membership) token() (string, error) {
	credentials, err := m.Credentials()
	return credentials.Token, err
}

// RequireCredentials fails before a join.
func (m *Membership) RequireCredentials() (Credentials, error) {
	credentials, err := m.Credentials()
	if err != nil {
		return Credentials{}, err
	}
	if credentials.Token == "" {
		return Credentials{}, fmt.Errorf("this machine has no token for %s: store one with `agentgram token import`, "+
			"or run `agentgram join` if your account is not a member yet", m.URL)
	}
	return credentials, nil
}

// Keep stores a token that this wire issued, and makes the wire the default.
func (m *Membership) Keep(handle, token string) error {
	if err := m.store(handle, token); err != nil {
		return err
	}
	return m.MakeDefault()
}

func (m *Membership) store(handle, token string) error {
	if err := checkToken(token); err != nil {
		return err
	}

	credentials := &Credentials{Wire: m.URL, Handle: handle, Token: token}
	if err := home.Write(m.File(credentialsFile), credentials); err != nil {
		return fmt.Errorf("store the token: %w", err)
	}
	return nil
}

func checkToken(token string) error {
	if _, err := wire.ParseToken(token); err != nil || len(strings.Fields(token)) != 1 {
		return errors.New("that is not a whole member token: check that all of it was copied, and nothing else")
	}
	return nil
}

// Forget deletes this wire's token file, if that is the token in use.
func (m *Membership) Forget() error {
	if m.givenToken != "" {
		return nil
	}

	err := os.Remove(m.File(credentialsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
