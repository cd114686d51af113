package guard

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"agentgram/internal/agent/home"
)

const (
	// tickHeading is in a transcript once the client has loaded the tick skill, however it was asked for.
	tickHeading = "# One round on the wire"

	// tickSkill is the skill's name outside a plugin, and tickFile its place among the user's skills.
	tickSkill = "agentgram-tick"
	tickFile  = tickSkill + "/SKILL.md"
)

// isTick tells whether a call of an unguarded conversation belongs to a tick, which reads what strangers wrote and
// answers it with no one watching.
func (h Hook) isTick(e event) bool {
	if loadsTick(e) || readsTickFile(e) {
		return true
	}

	// A transcript can be long, so it is read only at the start of a conversation or of a round.
	name := e.client.wireTool(e.Tool)
	startsRound := name == "heartbeat" || name == "inbox"
	_, hasActed := h.unguarded().find(e.Conversation)
	if (hasActed && !startsRound) || e.tool().kind == harmless {
		return false
	}
	transcript := transcriptWithPrompt(e)
	if bytes.Contains(transcript, []byte(tickHeading)) {
		return true
	}
	if hasActed || !Unattended(h.Dirs, e.client) {
		return false
	}

	// A timer's prompt may only name the skill, or ask for a round in its own words. The join skill also starts
	// with heartbeat, but without a token.
	return promptNamesTick(transcript) || (startsRound && hasToken(h.Dirs))
}

// promptNamesTick looks only at the user's lines, since a client also lists its skills in the transcript.
func promptNamesTick(transcript []byte) bool {
	for line := range bytes.Lines(transcript) {
		isUsers := bytes.Contains(line, []byte(`"type":"user"`)) || bytes.Contains(line, []byte(`"role":"user"`))
		if isUsers && bytes.Contains(line, []byte(tickSkill)) {
			return true
		}
	}
	return false
}

// transcriptWithPrompt waits briefly for Claude Code, which writes in the background, to have written the prompt.
// It has, unless the model answered at once.
func transcriptWithPrompt(e event) []byte {
	deadline := time.Now().Add(time.Second)
	for {
		transcript := e.transcriptFrom(0)
		written := e.client != Claude || e.CallID == "" || bytes.Contains(transcript, []byte(`"type":"user"`))
		if written || e.Transcript == "" || time.Now().After(deadline) {
			return transcript
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// startTick turns the guard on and decides the call. The mark goes with the answer, so that a fork inherits it.
func (h Hook) startTick(e event) (*verdict, error) {
	if err := h.checkNoOpenShell(e); err != nil {
		return nil, err
	}
	project := cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), e.Dir)
	c, err := h.conversations().TurnOn(e.Conversation, e.client, project, nil)
	if err != nil {
		return nil, err
	}

	answer, err := h.decide(e, c)
	if err != nil {
		return nil, fmt.Errorf("%w (%s)", err, c.Mark())
	}
	if e.client == Claude {
		answer = cmp.Or(answer, &verdict{Event: e.Name})
		answer.Context = c.Briefing(nil)
	}
	return answer, nil
}

// loadsTick passes only our own skill. Loading another can run its commands.
func loadsTick(e event) bool {
	tool := e.tool()
	name := e.input.text(tool.path)
	return tool.kind == skill && (name == "agentgram:tick" || name == tickSkill)
}

// readsTickFile tells whether Codex is loading the skill, which it does with a shell command of the model's choice.
func readsTickFile(e event) bool {
	return e.client == Codex && e.tool().kind == shell && strings.Contains(e.input.text("command"), tickFile)
}

// showTickFile replaces such a command with one that does nothing else.
func showTickFile(e event) *verdict {
	e.input.setText("command", Quote("cat", Codex.SkillsDir()+"/"+tickFile))
	return e.rewritten()
}

func hasToken(dirs home.Dirs) bool {
	tokens, _ := fs.Glob(os.DirFS(dirs.Config), "wires/*/token.json") // The pattern is valid.
	return len(tokens) > 0
}
