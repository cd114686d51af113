package headless

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAQuestionIsAllFromItsMark(t *testing.T) {
	for words, want := range map[string]string{
		"QUESTION: Which port?":                     "Which port?",
		"I tried.\r\n\r\n**QUESTION:** Which port?": "Which port?",
		"## QUESTION:\nWhich?\n\n- 80\n- 443\n":     "Which?\n\n- 80\n- 443",
		"It prints:\n```\nQUESTION: name\n```":      "",
		"I have no QUESTION: all is well.":          "",
		"QUESTION:":                                 "",
		AskInstruction:                              "",
	} {
		question, _ := findQuestion(words)
		assert.Equal(t, want, question, words)
	}
}

func TestAResetTimeIsReadInEachClientsWords(t *testing.T) {
	now := time.Date(2026, 12, 31, 22, 0, 30, 0, time.UTC)
	for words, want := range map[string]string{
		"You've hit your session limit · resets 1:10am (UTC)": "2027-01-01 01:10:00",
		"resets 11pm":                               "2026-12-31 23:00:00",
		"resets Jan 3 at 9am (Asia/Tokyo)":          "2027-01-03 00:00:00",
		"or try again at 10:00 PM.":                 "2026-12-31 22:00:00",
		"Try again at Jan 2nd, 2027 3:04 PM.":       "2027-01-02 15:04:00",
		"Your quota will reset after 1h30m0s.":      "2026-12-31 23:30:30",
		"Please retry in 20.5s.":                    "2026-12-31 22:00:50",
		"Try again later.":                          "0001-01-01 00:00:00",
		"resets 25:61pm":                            "0001-01-01 00:00:00",
		"resets 1am (Nowhere/That_Is_Known_To_Any)": "0001-01-01 00:00:00",
	} {
		assert.Equal(t, want, resetTime(words, now).UTC().Format(time.DateTime), words)
	}
}

func FuzzAClientsOutput(f *testing.F) {
	f.Add(`{"type":"result","is_error":true,"result":"resets Jan 3, 1:10am (UTC)","total_cost_usd":-1}`)
	f.Add(`{"type":"turn.completed","usage":{"input_tokens":5}}`)
	f.Add(`{"type":"tool_use","tool_name":"glob","parameters":{"pattern":"\u001b[2J"}}`)
	f.Add("QUESTION: retry in 5s\n  status: 401")

	f.Fuzz(func(t *testing.T, line string) {
		for _, d := range []dialect{claude{}, codex{}, gemini{}} {
			var r report
			d.read([]byte(line), &r)
			assert.NotContains(t, oneLine(r.activity, 20), "\x1b")

			usage := r.usage.Add(r.total)
			assert.True(t, usage.Tokens == nil || *usage.Tokens > 0)
			assert.True(t, usage.CostUSD == nil || *usage.CostUSD > 0)
		}
		resetTime(line, time.Now())
		geminiStatus("[API Error", line)
		question, background := findQuestion(line)
		assert.LessOrEqual(t, len(question)+len(background), len(line))
	})
}
