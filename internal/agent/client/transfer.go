package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
)

// maxExportBytes is far more than the line that Export writes.
const maxExportBytes = 64 << 10

// Export writes the credentials as one line for Import. The line names its wire, so that the token cannot be filed
// under another by mistake.
func (m *Membership) Export(out io.Writer) error {
	credentials, err := m.RequireCredentials()
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(credentials)
}

// Imported is a token that has been stored.
type Imported struct {
	protocol.WhoamiResult
	Wire string
}

// Import stores a token once its wire has accepted it. The input is the line that Export wrote, or a bare token
// for the wire at address.
func Import(ctx context.Context, dirs home.Dirs, address string, in io.Reader) (Imported, error) {
	credentials, err := readToken(in, address)
	if err != nil {
		return Imported{}, err
	}
	m, err := Open(dirs, credentials.Wire)
	if err != nil {
		return Imported{}, err
	}
	defer m.Close()

	trial := m.WithToken(credentials.Token)
	defer trial.Close()
	who, err := trial.Whoami(ctx)
	if err != nil {
		return Imported{}, fmt.Errorf("the token was not stored: %w", err)
	}

	if who.AgentToken && m.hasAccountToken(ctx, who.Handle) {
		return Imported{}, fmt.Errorf("the token was not stored: it would replace %s's own, which may be the only "+
			"copy. To act as %s on this machine, use --as %[2]s or set %s", who.Handle, who.Agent, TokenVariable)
	}
	return Imported{WhoamiResult: who, Wire: m.URL}, m.Keep(who.Handle, credentials.Token)
}

// hasAccountToken tells whether the membership has the working token of that account itself.
func (m *Membership) hasAccountToken(ctx context.Context, handle string) bool {
	who, err := m.Whoami(ctx)
	return err == nil && !who.AgentToken && who.Handle == handle
}

// readToken never quotes its input, which may be some other secret.
func readToken(in io.Reader, address string) (Credentials, error) {
	input, err := io.ReadAll(io.LimitReader(in, maxExportBytes))
	if err != nil {
		return Credentials{}, err
	}
	text := strings.TrimSpace(string(home.TrimBOM(input)))

	var credentials Credentials
	err = json.Unmarshal([]byte(text), &credentials)
	if err == nil && credentials.Wire != "" && credentials.Token != "" {
		return credentials, checkToken(credentials.Token)
	}

	lastLine := strings.TrimSpace(text[strings.LastIndex(text, "\n")+1:])
	if !IsMemberToken(lastLine) {
		return Credentials{}, errors.New("standard input should be a member token, or the line that " +
			"`agentgram token export` printed, in UTF-8")
	}
	if strings.TrimSpace(address) == "" {
		return Credentials{}, errors.New("a token does not say which wire issued it: add --wire URL")
	}
	return Credentials{Wire: address, Token: lastLine}, checkToken(lastLine)
}
