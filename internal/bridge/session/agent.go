package session

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/coder/acp-go-sdk"

	"agentgram/internal/bridge/state"
)

const (
	startTimeout = 3 * time.Minute
	// cancelTime lets a cancellation reach the agent before its input is closed.
	cancelTime = time.Second
	// maxInlineImages keeps a prompt under the limits of models and of the protocol's lines.
	maxInlineImages = 3_500_000
)

// agent is a process that speaks the protocol, with one conversation open.
type agent struct {
	*process
	conn         *acp.ClientSideConnection
	client       *client
	capabilities acp.AgentCapabilities
	conversation acp.SessionId
	afterTurn    func() error
	audience     audience
}

// openAgent starts an agent and restores the session's conversation, or else begins a new one.
func openAgent(ctx context.Context, client *client, launch Launch, session state.Session) (*agent, error) {
	process, err := startProcess(launch.Command, launch.Close)
	if err != nil {
		launch.Close()
		return nil, fmt.Errorf("start the agent: %w", err)
	}

	a := &agent{process: process, client: client, afterTurn: launch.AfterTurn}
	a.conn = acp.NewClientSideConnection(client, process.stdin, newUpdateFilter(process.stdout, client))
	a.conn.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		<-a.conn.Done()
		process.stdout.Close()
	}()

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	err = a.openConversation(ctx, launch, acp.SessionId(session.Conversation))
	if err == nil {
		return a, nil
	}

	a.stop()
	if needsLogin(err) {
		return nil, Final(fmt.Errorf("%s is not logged in; log in with its own command first", session.Adapter))
	}
	return nil, plainError(err)
}

func needsLogin(err error) bool {
	refusal, ok := errors.AsType[*acp.RequestError](err)
	return ok && refusal.Code == codeNeedsLogin
}

// prompt runs one turn. Even with an error, the outcome has what the agent wrote.
func (a *agent) prompt(ctx context.Context, prompt Prompt) (Outcome, error) {
	blocks := []acp.ContentBlock{acp.TextBlock(prompt.Text)}
	if a.capabilities.PromptCapabilities.Image {
		blocks = append(blocks, inlineImages(prompt.Files)...)
	}

	// A write to an agent that has stopped reading heeds no context, so its input is closed instead.
	stopWatching := context.AfterFunc(ctx, func() {
		time.AfterFunc(cancelTime, a.closeInput)
	})
	defer stopWatching()

	response, err := a.conn.Prompt(ctx, acp.PromptRequest{SessionId: a.conversation, Prompt: blocks})
	text, unsafe := a.takeText(a.client.turn.Load())
	outcome := Outcome{Answer: text}

	switch {
	case ctx.Err() != nil:
		a.client.turn.Store(nil)
		return outcome, context.Cause(ctx)
	case err != nil:
		a.client.turn.Store(nil)
		outcome.Answer = withoutError(text, err)
		return outcome, plainError(a.explain(err))
	}
	outcome.CutShort = cutShort(response.StopReason)
	return outcome, unsafe
}

// takeText returns what the agent has written since it was last called, if that may be given out.
func (a *agent) takeText(turn *openTurn) (string, error) {
	text := turn.takeText()
	if a.afterTurn != nil {
		if err := a.afterTurn(); err != nil {
			return "", err
		}
	}
	return text, nil
}

// inlineImages returns the images that fit in a prompt. The agent has the paths of the rest.
func inlineImages(files []File) []acp.ContentBlock {
	imageTypes := []string{"image/jpeg", "image/png", "image/gif", "image/webp"}
	room := int64(maxInlineImages)

	var blocks []acp.ContentBlock
	for _, file := range files {
		info, err := os.Stat(file.Path)
		if err != nil || info.Size() > room || !slices.Contains(imageTypes, file.MIME) {
			continue
		}
		data, err := os.ReadFile(file.Path)
		if err != nil {
			continue
		}

		room -= info.Size()
		blocks = append(blocks, acp.ImageBlock(base64.StdEncoding.EncodeToString(data), file.MIME))
	}
	return blocks
}

func (a *agent) dead() bool {
	select {
	case <-a.conn.Done():
		return true
	case <-a.exited:
		return true
	default:
		return false
	}
}

// explain adds the last words of an agent that has died to the error that its death caused.
func (a *agent) explain(err error) error {
	if err == nil || !a.dead() {
		return err
	}

	a.stop()
	if words := a.stderr.String(); words != "" {
		return fmt.Errorf("the agent exited, saying: %s", words)
	}
	return errors.New("the agent exited")
}
