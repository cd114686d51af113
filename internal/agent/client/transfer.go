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
	"agentgram/internal/wire"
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

	if err := m.checkReplaceable(ctx, who); err != nil {
		return Imported{}, err
	}
	return Imported{WhoamiResult: who, Wire: m.URL}, m.Keep(who.Handle, credentials.Token)
}

// checkReplaceable keeps an account's working token from being lost to an agent's. An invited member's gives way to no
// other account's either, since that member cannot join again.
func (m *Membership) checkReplaceable(ctx context.Context, imported protocol.WhoamiResult) error {
	stored, err := m.Whoami(ctx)
	isAccountToken := err == nil && !stored.AgentToken
	isLoss := imported.AgentToken || (stored.Invited && stored.Handle != imported.Handle)
	if !isAccountToken || !isLoss {
		return nil
	}

	advice := "set " + TokenVariable + ", or give it an AGENTGRAM_HOME of its own"
	if stored.Handle == imported.Handle {
		advice = "use --as " + imported.Agent + " or set " + TokenVariable
	}
	who := wire.Author{Handle: imported.Handle, Agent: imported.Agent}
	return fmt.Errorf("the token was not stored: it would replace %s's own, which may be the only copy. "+
		"To act as %s on this machine, %s", stored.Handle, who.Name(), advice)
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
