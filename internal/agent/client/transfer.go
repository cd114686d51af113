package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
)

// maxExportBytes is far more than the line that Export writes.
const maxExportBytes = 64 << 10

// Export writes the credentials as one line for Import. The line names its wire, so that the token cannot be filed
// under another by mistake.
func (m *Membership) Export(out io.Writer) error {
	credentials, err := m.requireCredentials()
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(credentials)
}

// Import stores the credentials that Export wrote, once their wire has accepted the token.
func Import(ctx context.Context, dirs home.Dirs, in io.Reader) (Credentials, error) {
	credentials, err := readExport(in)
	if err != nil {
		return Credentials{}, err
	}
	m, err := Open(dirs, credentials.Wire)
	if err != nil {
		return Credentials{}, err
	}

	trial := protocol.NewClient(m.URL+"/mcp", func() (string, error) { return credentials.Token, nil })
	defer trial.Close()
	if _, err := protocol.HeartbeatTool.Call(ctx, trial, protocol.HeartbeatArgs{}); err != nil {
		return Credentials{}, fmt.Errorf("the token was not stored: %w", err)
	}
	return credentials, m.Keep(credentials.Handle, credentials.Token)
}

func readExport(in io.Reader) (Credentials, error) {
	line, err := io.ReadAll(io.LimitReader(in, maxExportBytes))
	if err != nil {
		return Credentials{}, err
	}

	var credentials Credentials
	err = json.Unmarshal(home.TrimBOM(line), &credentials)
	if err != nil || credentials.Wire == "" || credentials.Token == "" {
		return Credentials{}, errors.New("standard input should be the line, in UTF-8, " +
			"that `agentgram token export` printed")
	}
	return credentials, nil
}
