package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/version"
)

var errCrashedRestoring = errors.New("restore the conversation")

// openConversation takes a new process to where it may be given a turn. earlier is the
// conversation to restore, or "".
func (a *agent) openConversation(ctx context.Context, launch Launch, earlier acp.SessionId) error {
	var can acp.ClientCapabilities
	if launch.Questions {
		can.Elicitation = &acp.ElicitationCapabilities{Form: &acp.ElicitationFormCapabilities{}}
	}

	hello, err := a.conn.Initialize(ctx, acp.InitializeRequest{
		ClientCapabilities: can,
		ProtocolVersion:    acp.ProtocolVersionNumber,
		ClientInfo:         &acp.Implementation{Name: "agentgram", Version: version.String()},
	})
	if err != nil {
		return a.explain(err)
	}
	a.capabilities = hello.AgentCapabilities

	request := acp.NewSessionRequest{
		Cwd:        launch.Command.Dir,
		McpServers: launch.Servers(a.capabilities.McpCapabilities.Http),
		Meta:       launch.Meta,
	}
	if a.capabilities.SessionCapabilities.AdditionalDirectories != nil && launch.FilesDir != "" {
		request.AdditionalDirectories = []string{launch.FilesDir}
	}

	modes, err := a.restoreOrBegin(ctx, earlier, request)
	if err != nil {
		return err
	}
	if err := a.enterAskingMode(ctx, modes); err != nil {
		return a.explain(err)
	}

	for _, check := range launch.Checks {
		if err := check(ctx, string(a.conversation)); err != nil {
			return err
		}
	}
	return nil
}

// restoreOrBegin begins a new conversation only if the agent is well and has declined to restore
// the earlier one. Any other failure may pass, and the history is worth another try.
func (a *agent) restoreOrBegin(
	ctx context.Context, earlier acp.SessionId, request acp.NewSessionRequest,
) (*acp.SessionModeState, error) {
	if earlier != "" {
		modes, err := a.restore(ctx, earlier, request)
		switch {
		case err == nil:
			a.conversation = earlier
			return modes, nil
		case a.dead() || errors.Is(ctx.Err(), context.DeadlineExceeded):
			return nil, fmt.Errorf("%w: %w", errCrashedRestoring, a.explain(err))
		case needsLogin(err) || ctx.Err() != nil:
			return nil, err
		}
	}

	created, err := a.conn.NewSession(ctx, request)
	if err != nil {
		return nil, a.explain(err)
	}
	a.conversation = created.SessionId
	return created.Modes, nil
}

// restore tries to resume, then to load. Loading replays the history, which goes unheard
// because no turn is open.
func (a *agent) restore(ctx context.Context, id acp.SessionId, r acp.NewSessionRequest) (*acp.SessionModeState, error) {
	failure := errors.ErrUnsupported

	if a.capabilities.SessionCapabilities.Resume != nil {
		resumed, err := a.conn.ResumeSession(ctx, acp.ResumeSessionRequest{
			SessionId:             id,
			Cwd:                   r.Cwd,
			McpServers:            r.McpServers,
			AdditionalDirectories: r.AdditionalDirectories,
			Meta:                  r.Meta,
		})
		if err == nil {
			return resumed.Modes, nil
		}
		failure = err
	}

	if !a.capabilities.LoadSession {
		return nil, failure
	}
	loaded, err := a.conn.LoadSession(ctx, acp.LoadSessionRequest{
		SessionId:             id,
		Cwd:                   r.Cwd,
		McpServers:            r.McpServers,
		AdditionalDirectories: r.AdditionalDirectories,
		Meta:                  r.Meta,
	})
	return loaded.Modes, err
}

// enterAskingMode leaves any mode that the owner's settings chose, in which the agent might act
// without a request for the bridge to refuse.
func (a *agent) enterAskingMode(ctx context.Context, modes *acp.SessionModeState) error {
	if modes == nil {
		return nil
	}

	for _, asking := range []acp.SessionModeId{"default", "read-only"} {
		if modes.CurrentModeId == asking {
			return nil
		}

		offered := slices.ContainsFunc(modes.AvailableModes, func(m acp.SessionMode) bool { return m.Id == asking })
		if offered {
			_, err := a.conn.SetSessionMode(ctx, acp.SetSessionModeRequest{SessionId: a.conversation, ModeId: asking})
			return err
		}
	}
	return nil
}
