package headless_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/headless"
	"agentgram/internal/agent/taskstore"
)

func TestOnlyTheFinalEventDecides(t *testing.T) {
	t.Run("exit 0 after an error", func(t *testing.T) {
		result, err := newFixture(t, `start; fail "Prompt is too long"; exit 0`).run("")
		assert.Contains(t, requireFailure(t, err), "Prompt is too long")
		assert.Equal(t, "Working.", result.Words)
	})

	for name, script := range map[string]string{
		"exit 1 after a result":     `start; succeed Done.; exit 1`,
		"a hang after a result":     `start; succeed Done.; sleep 600`,
		"lines that are no events":  `echo Hello; echo '[1]'; start; echo '{"type": 3'; succeed Done.`,
		"a very long line":          `start; head -c 200000 /dev/zero | tr '\0' x; echo; succeed Done.`,
		"no newline after a result": `start; succeed Done. | tr -d '\n'`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, script)
			result, err := f.run("")
			require.NoError(t, err)
			assert.Equal(t, "Done.", result.Words)
			assert.Len(t, f.prompts(), 1)
		})
	}
}

func TestAClientThatEndsWithoutAResultIsResumedOnce(t *testing.T) {
	f := newFixture(t, `start; [ "$resumed" ] && succeed Done.; exit 0`)
	result, err := f.run("")
	require.NoError(t, err)
	assert.Equal(t, "Done.", result.Words)
	assert.Contains(t, f.prompts()[1], "interrupted")

	f = newFixture(t, `start; exit 0`)
	result, err = f.run("")
	assert.Contains(t, requireFailure(t, err), "without a result")
	assert.Equal(t, "chat", result.Conversation)
	assert.Len(t, f.prompts(), 2)
}

func TestAConversationThatIsLostStartsAgainWithAllItsPrompts(t *testing.T) {
	f := newFixture(t, `[ "$resumed" ] && echo "No conversation found" >&2 && exit 1; start; succeed Done.`)
	first, err := f.run("")
	require.NoError(t, err)

	_, err = f.agent().Run(t.Context(), headless.Turn{Task: f.task, Prompt: "It is red.", Resume: first.Conversation})
	require.NoError(t, err)
	assert.Regexp(t, "The task.*It is red", f.prompts()[2])
}

func TestAModelThatNeverAnswersIsTheMachinesFault(t *testing.T) {
	f := newFixture(t, `hook; init; sleep 600`)
	f.options.Silence = 50 * time.Millisecond
	result, err := f.run("")
	requireFault(t, headless.Network, err)
	assert.Empty(t, result.Conversation)
}

func TestAClientThatCrashesAtItsStartIsTheMachinesFault(t *testing.T) {
	f := newFixture(t, `echo "error: unknown option" >&2; exit 1`)
	_, err := f.run("")
	assert.Contains(t, requireFault(t, headless.Broken, err), "unknown option")
	assert.Equal(t, f.prompts()[0], f.prompts()[1], "it had not seen the task, so it gets the task again")
}

func TestFaultsAreToldFromFailuresByTheirWords(t *testing.T) {
	for words, kind := range map[string]headless.Kind{
		"Not logged in · Please run /login":                       headless.Login,
		"You've hit your session limit · resets 1:10am (UTC)":     headless.Quota,
		"Credit balance is too low":                               headless.Quota,
		"API Error: Unable to connect to API (ECONNREFUSED)":      headless.Network,
		"stream disconnected before completion":                   headless.Network,
		"Disk quota exceeded":                                     headless.Disk,
		"ENOSPC: no space left on device, write":                  headless.Disk,
		"exceeded retry limit, last status: 429 Too Many Request": headless.Quota,
	} {
		_, err := newFixture(t, `start; fail "`+words+`"`).run("")
		requireFault(t, kind, err)
	}

	result, err := newFixture(t, `start; succeed "The test expects status 429 for a rate limit."`).run("")
	require.NoError(t, err, "an agent's own words are no error")
	assert.Contains(t, result.Words, "429")
}

func TestAFailureOnAMachineWithoutASandboxIsTheMachinesFault(t *testing.T) {
	f := newFixture(t, `start; fail "I gave up"`)
	f.install("bwrap", "#!/bin/sh\necho No namespace >&2; exit 1\n")
	_, err := f.run("")
	requireFault(t, headless.Sandbox, err)

	_, err = f.agent().Check(t.Context())
	requireFault(t, headless.Sandbox, err)
}

func TestAClientWhoseHookHasStoppedRunningIsKilled(t *testing.T) {
	f := newFixture(t, `[ "$resumed" ] || hook; init; say Secret; succeed Secret; sleep 600`)
	first, err := f.run("")
	require.NoError(t, err)

	result, err := f.run(first.Conversation)
	requireFault(t, headless.Unguarded, err)
	assert.Empty(t, result.Words)
}

func TestUsageIsThatOfOneTurn(t *testing.T) {
	f := newFixture(t, `start; succeed Done. $TOTAL`)
	cost := func(resume, total string) *float64 {
		t.Setenv("TOTAL", total)
		result, err := f.run(resume)
		require.NoError(t, err)
		assert.Nil(t, result.Usage.Tokens)
		return result.Usage.CostUSD
	}

	assert.Equal(t, new(1.5), cost("", "1.5"))
	assert.Equal(t, new(0.5), cost("chat", "2"))
	assert.Nil(t, cost("chat", "0"), "unknown is never 0")
	assert.Equal(t, new(1.0), cost("chat", "3"))
	assert.Equal(t, new(0.25), cost("chat", "0.25"), "a total that starts again")
}

func TestASecretInAClientsErrorStaysInTheTranscript(t *testing.T) {
	token := "ghp_" + "aB3dE5fG7hJ9kL1mN3pQ5rS7tU9vW1xY3z5A"
	result, err := newFixture(t, `start; fail "Bad header `+token+`"`).run("")
	assert.NotContains(t, requireFailure(t, err), token)

	text, err := os.ReadFile(result.Transcript)
	require.NoError(t, err)
	assert.Contains(t, string(text), "The task.")
	assert.Contains(t, string(text), token)
}

func TestAClientGetsTheOwnersLoginAndNotTheWiresToken(t *testing.T) {
	f := newFixture(t, `start; case "$*" in *mine*) exit;; esac; succeed "$A_KEY,$A_NUMBER,$AGENTGRAM_TOKEN"`)
	t.Setenv("AGENTGRAM_TOKEN", "token")
	require.NoError(t, os.Mkdir(filepath.Join(f.home, ".claude"), 0o700))
	f.install(".claude/settings.json", `{"env": {"A_KEY": "mine", "A_NUMBER": 3000000}}`)

	result, err := f.run("")
	require.NoError(t, err)
	assert.Equal(t, "mine,3000000,", result.Words)
}

func TestATurnEndsWithItsContextOrItsHold(t *testing.T) {
	const useATool = `echo '{"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "Bash"}]}}'`
	f := newFixture(t, "start; "+useATool+"; sleep 600")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	result, err := f.agent().Run(ctx, headless.Turn{Task: f.task, Progress: func(string) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, "chat", result.Conversation)

	require.NoError(t, taskstore.At(f.options.Dirs).End(f.task))
	_, err = f.run("chat")
	assert.ErrorIs(t, err, headless.ErrHoldEnded)
}

func TestTheCheckSaysWhoPaysAndWhatIsMissing(t *testing.T) {
	f := newFixture(t, "")
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "")
	billing, err := f.agent().Check(t.Context())
	require.NoError(t, err)
	assert.Contains(t, billing.String(), "no API key will be billed")

	t.Setenv("ANTHROPIC_AUTH_TOKEN", "token")
	billing, err = f.agent().Check(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "claude will bill an API key (ANTHROPIC_AUTH_TOKEN).", billing.String())

	t.Setenv("PATH", f.home)
	f.options.Client = "codex"
	_, err = f.agent().Check(t.Context())
	requireFault(t, headless.NotInstalled, err)
}

func TestOptionsThatMakeNoSenseAreRefused(t *testing.T) {
	for want, options := range map[string]headless.Options{
		"none of claude":   {Client: "copilot"},
		"does not go with": {Client: "claude", Command: "true"},
		"needs none":       {Env: []string{"HOME"}},
		"is not set":       {Command: "true", Env: []string{"NO_SUCH_VARIABLE"}},
		"act as you":       {Command: "true", Env: []string{"AGENTGRAM_TOKEN"}},
	} {
		_, err := headless.New(options)
		assert.ErrorContains(t, err, want)
	}
}
