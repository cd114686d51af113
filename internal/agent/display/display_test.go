package display

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/agent/land"
	"agentgram/internal/agent/work"
	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

func noon() time.Time { return time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC) }

func terminalOf(out io.Writer, width, height int) screen {
	return screen{out: out, size: func() (int, int) { return width, height }}
}

func line(id wire.ID, name string, task protocol.Task) protocol.StepLine {
	return protocol.StepLine{ID: id, Name: name, Task: task}
}

func TestAPipeGetsALineForEachEventInTheOrderThatTheyHappened(t *testing.T) {
	var out strings.Builder
	d := start(screen{out: &out}, noon)
	d.Plan(protocol.ThreadResult{Steps: []protocol.StepLine{line(2, "node", protocol.Task{})}})
	tell := func(kind work.Kind, text string, usage work.Usage) {
		d.Work(work.Event{Kind: kind, Worker: "w1", Task: 2, Title: "Add the node", Text: text, Usage: usage})
	}

	d.Work(work.Event{Kind: work.Idle, Worker: "w1"})
	tell(work.Claimed, "", work.Usage{})
	tell(work.Working, "Bash: go vet", work.Usage{})
	d.Land(land.Event{Kind: land.Landed, Step: 2, Name: "node", Text: "abc"})
	tell(work.Reported, "Done.\n12:00:00 landed #3", work.Usage{Time: 62 * time.Second, Tokens: new(int64(12_300))})
	d.Close()

	assert.Equal(t, `12:00:00 claimed   #2 node (w1): Add the node
12:00:00 working   #2 node (w1): Bash: go vet
12:00:00 reported  #2 node (w1, 1m02s, 12k tokens): Done. 12:00:00 landed #3
12:00:00 landed    #2 node: abc
`, out.String())
}

func TestTheTableShowsWhoDoesWhatAndFitsTheTerminal(t *testing.T) {
	shown := table{began: noon(), steps: []protocol.StepLine{
		line(2, "node", protocol.Task{State: wire.StateDone}),
		line(3, "parse", protocol.Task{State: wire.StateClaimed}),
		line(4, "ask", protocol.Task{State: wire.StateBlocked, Question: 9}),
		line(5, "docs", protocol.Task{State: wire.StateSubmitted}),
		line(6, "dropped", protocol.Task{State: wire.StateCancelled}),
	}}
	spent := work.Usage{CostUSD: new(0.25)}
	shown.noteWork(work.Event{Kind: work.Reported, Worker: "w2", Task: 2, Usage: spent}, noon())
	shown.noteWork(work.Event{Kind: work.Claimed, Worker: "w1", Task: 3}, noon())
	busy := work.Event{Kind: work.Working, Worker: "w1", Task: 3, Text: strings.Repeat("語", 50), Usage: spent}
	shown.noteWork(busy, noon().Add(time.Minute))
	shown.noteLanding(land.Event{Kind: land.Checking, Step: 5, Text: "make"}, noon().Add(time.Minute))

	assert.Equal(t, `
█████░░░░░░░░░░░░░░░ 1 of 4 landed · 1 waiting for you · 1m05s · $0.50
  w1       #3 parse  1m05s  $0.25  語語語語語語語語語語語語語語語語語…
  w2                               idle
  landing  #5 docs   5s            checking: make`,
		strings.Join(shown.lines(noon().Add(65*time.Second), 72, style{}), "\n"))
}

func TestOnlyTheRowsThatWereDrawnAreErased(t *testing.T) {
	var out strings.Builder
	s := terminalOf(&out, 80, 3)
	s.draw([]string{"kept"}, []string{"a", "b", "too low"})
	s.draw([]string{"last"}, nil)
	s.draw(nil, nil)

	assert.Equal(t, "kept\n"+wrapOff+"a\nb\n"+wrapOn+"\r\x1b[2A"+eraseBelow+"last\n", out.String())
}

func TestNobodysTextControlsTheTerminal(t *testing.T) {
	ours := regexp.MustCompile(`\r\x1b\[\d+A\x1b\[J|\x1b\[\?7[hl]|\n`)
	pieces := rapid.SampledFrom([]string{"\x1b[2J", "\r", "\n", "\r\n", "\a", "\b", "\u009b", "\x9b", "\u202e", "a"})

	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		var out strings.Builder
		d := start(rapid.SampledFrom([]screen{{out: &out}, terminalOf(&out, 40, 9)}).Draw(t, "screen"), noon)

		d.Say(text)
		for kind := work.Started; kind <= work.LimitReached; kind++ {
			d.Work(work.Event{Kind: kind, Worker: text, Task: 1, Title: text, Text: text})
		}
		d.Land(land.Event{Kind: land.Checking, Step: 1, Name: text, Text: text})
		d.Land(land.Event{Kind: land.Waiting, Step: 1, Name: text, Text: text})
		d.Close()

		summary := Summary{Stopped: text, Again: text}
		summary.Branch = text
		summary.Landed = []land.LandedStep{{Name: text, Title: text}}
		summary.Needs = []land.Need{{Step: 1, Name: text, Why: text}}
		summary.TestFiles = []string{text}

		all := out.String() + strings.Join(d.table.lines(noon(), 40, style{}), "") + summary.String()
		for _, r := range ours.ReplaceAllString(all, "") {
			require.True(t, unicode.IsPrint(r) && r != unicode.ReplacementChar, "%U in %q", r, all)
		}
	})
}

func TestAReaderThatHasStoppedHoldsUpNobody(t *testing.T) {
	reader, writer := io.Pipe()
	d := start(screen{out: writer}, noon)
	for range 2*maxPending + 1 {
		d.Say("more")
	}

	go func() {
		d.Close()
		writer.CloseWithError(errors.New("closed"))
	}()
	text, _ := io.ReadAll(reader)
	assert.Contains(t, string(text), "lines were left out")
}

func TestASummarySaysWhatLandedWhatItCostAndWhatToDo(t *testing.T) {
	done := protocol.Task{State: wire.StateDone, Attempt: 1}
	priced := protocol.Task{State: wire.StateDone, Attempt: 2}
	priced.Usage = &protocol.Usage{Tokens: 1_500_000, CostUSD: 1.5, Seconds: 200}

	summary := Summary{Took: 5 * time.Minute, Again: "agentgram run plan.md", Summary: land.Summary{
		Branch:     "agentgram/plan-1",
		Steps:      4,
		TestFiles:  []string{"node_test.go"},
		BuildFiles: []string{"go.mod"},
		Landed: []land.LandedStep{
			{Step: 2, Name: "node", Title: "Add the node", Commit: "0123456789abcdef"},
			{Step: 3, Name: "tidy"},
		},
		Needs: []land.Need{{
			Kind: land.Question, Step: 4, Name: "ask", URL: "http://wire/t/4", Why: "Which?", Command: "agentgram call",
		}},
		Plan: protocol.ThreadResult{Post: protocol.Post{URL: "http://wire/t/1"}, Steps: []protocol.StepLine{
			line(2, "node", priced),
			line(3, "tidy", done),
			line(4, "ask", protocol.Task{State: wire.StateBlocked, Attempt: 1, Question: 9}),
			line(5, "docs", protocol.Task{State: wire.StateBlocked, WaitingFor: []wire.ID{4}}),
		}},
	}}
	withReplaced := protocol.Usage{Tokens: 1_600_000, CostUSD: 1.75, Seconds: 230}
	summary.Plan.Post.Task = &protocol.Task{Usage: &withReplaced}

	assert.Equal(t, `Steps landed: 2 of 4. This run took 5m00s.
  012345678  #2 node  Add the node  3m20s  $1.50  2 attempts
  no change  #3 tidy
Agents reported, over the whole plan: 3m50s, 1.6M tokens, $1.75 (cost unknown for 2 of the steps).

Changed tests: node_test.go
Changed build files: go.mod

Not landed:
  #4 ask   has a question
  #5 docs  waits for #4

Waiting for you:
  #4 ask (question): http://wire/t/4
    | Which?
    agentgram call

To go on: agentgram run plan.md

Page:   http://wire/t/1
Read:   git log -p --reverse -1 agentgram/plan-1
Branch: agentgram/plan-1
`, summary.String())

	summary.Plan.Post.Task.Usage = nil
	summary.Needs[0].Kind = land.Approval
	assert.Contains(t, summary.String(), "#4 ask   waits for your approval\n")
	assert.Contains(t, summary.String(), "over the whole plan: unknown time, cost unknown.\n")
}
