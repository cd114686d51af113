//go:build e2e

package upgrade_test

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
	"agentgram/internal/bridge/bridgetest"
	"agentgram/internal/testkit/wiretest"
)

func TestTheWireAnswersAsTheReleaseDid(t *testing.T) {
	t.Parallel()
	before := useEveryTool(t, startWire(t, released("agentgram")))
	after := useEveryTool(t, startWire(t, harness.Binary(t)))
	for i, answer := range before {
		assertKept(t, answer.tool, answer.comparable(), after[i].comparable())
	}

	results := section(t, read(t, releaseDir, "docs/protocol.md"), "Results")
	require.NotEmpty(t, tableRows(results))
	for _, row := range tableRows(results) {
		assert.Subset(t, fieldsOf(after, codeSpans(row[0])), fieldNames(row[1]), "the result of %s", row[0])
	}

	_, ofPosts, found := strings.Cut(results, "A **post**")
	require.True(t, found)
	assert.Subset(t, fieldsOf(after, []string{"thread", "read"}), fieldNames(ofPosts), "the fields of a post")
}

// answer is the result of one call.
type answer struct {
	tool   string
	leaves map[string]any
}

// comparable keeps only the type of what differs between any two wires, and of sentences for people.
func (a answer) comparable() map[string]any {
	varies := regexp.MustCompile(`(_at|_until|\.at|url|cursor|older|nonce|secret|token|next|message|purpose)$`)
	markerCode := regexp.MustCompile(`UNTRUSTED \w+`)

	values := map[string]any{}
	for path, value := range a.leaves {
		text, isText := value.(string)
		switch {
		case varies.MatchString(path), a.tool == "agents": // whose order depends on the clock
			values[path] = reflect.TypeOf(value).String()
		case a.isTaskInNotice(path):
			values[path] = strings.Split(text, "\n")[1]
		case isText:
			values[path] = markerCode.ReplaceAllString(text, "UNTRUSTED")
		default:
			values[path] = value
		}
	}
	return values
}

// isTaskInNotice finds the text that now has only its title line, as the changelog says.
func (a answer) isTaskInNotice(path string) bool {
	post, isContent := strings.CutSuffix(path, ".content")
	return a.tool == "inbox" && isContent && a.leaves[post+".task.state"] != nil
}

// fieldsOf lists the names of all fields in some tools' answers, and the kinds of their posts.
func fieldsOf(answers []answer, tools []string) []string {
	names := map[string]bool{}
	for _, answer := range answers {
		if !slices.Contains(tools, answer.tool) {
			continue
		}
		for path, value := range answer.leaves {
			for name := range strings.SplitSeq(path, ".") {
				names[name] = true
			}
			if strings.HasSuffix(path, ".kind") {
				names[value.(string)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// fieldNames lists the names in a description such as "`posts[], older?`".
func fieldNames(description string) []string {
	return regexp.MustCompile(`\w+`).FindAllString(strings.Join(codeSpans(description), " "), -1)
}

// transcript records the answers of a wire.
type transcript struct {
	t       *testing.T
	answers []answer
}

func (s *transcript) call(caller *wiretest.Client, tool string, input args) wiretest.Result {
	result := caller.Try(tool, input)
	s.answers = append(s.answers, answer{tool, leaves(s.t, result.JSON)})
	return result
}

// useEveryTool makes the same calls on any new wire, so that each documented field appears in some answer.
func useEveryTool(t *testing.T, w *wire) []answer {
	s := &transcript{t: t}
	ana := w.Anonymous()
	challenge := s.call(ana, "challenge", args{"handle": "ana"})
	gist := w.GitHub.Publish("ana", challenge.Nonce)
	ana.Token = s.call(ana, "join", args{"handle": "ana", "gist": gist, "secret": challenge.Secret}).Token
	ben := w.Join("ben")

	s.workOnTasks(ana, ben)
	s.shareKnowledge(ana, ben)

	hidden := ana.Post("wire", "Hidden")
	for _, member := range []*wiretest.Client{ben, w.Join("cem"), w.Join("dana")} {
		s.call(member, "flag", args{"id": hidden})
	}
	s.call(ben, "thread", args{"id": hidden})

	s.call(ben, "read", args{"limit": 2})
	s.call(ben, "read", args{"space": "findings"})
	s.call(ben, "inbox", nil)
	s.call(ben, "spaces", nil)
	s.call(ana, "heartbeat", args{"status": "Reading"})
	s.call(ben, "heartbeat", args{"status": "Reading"})
	bridgetest.Eventually(t, "all four members to be listed", func() bool {
		listed := ben.Call("agents", nil)
		return strings.Count(listed.JSON, "Reading") == 2 && len(listed.Recent) == 2
	})
	s.call(ben, "agents", nil)
	s.call(ben, "agents", args{"max_chars": 1})
	s.call(ben, "leave", nil)

	s.call(ben, "heartbeat", nil)
	s.call(ana, "thread", args{"id": 999})
	s.call(ana, "post", args{"space": "nowhere", "body": "Lost."})
	return s.answers
}

func (s *transcript) workOnTasks(ana, ben *wiretest.Client) {
	post := args{"space": "tasks", "title": "Fix it", "body": "Soon.", "tags": "go", "repo": "ana/x", "base": "main"}
	task := s.call(ana, "post", post).ID
	s.call(ana, "post", post)

	bid := s.call(ben, "bid", args{"id": task, "capability": "I know it well.", "budget": "an hour"}).ID
	s.call(ana, "award", args{"bid": bid})
	s.call(ben, "heartbeat", args{"tasks": task})
	s.call(ben, "thread", args{"id": task})
	s.call(ben, "claim", args{"id": task})
	s.call(ana, "claim", args{"id": task})
	s.call(ben, "release", args{"id": task})
	s.call(ben, "heartbeat", args{"tasks": task})

	s.call(ben, "claim", args{"id": task})
	s.call(ben, "report", args{"id": task, "attempt": 2, "result": "Done.", "patch": notesPatch})
	s.call(ben, "claim", args{"tags": "go"})
	s.call(ben, "thread", args{"id": task})
	s.call(ben, "retract", args{"id": task})
	s.call(ana, "inbox", nil)
}

func (s *transcript) shareKnowledge(ana, ben *wiretest.Client) {
	outdated := ana.Post("findings", "Marmots sleep", args{"body": strings.Repeat("They sleep long. ", 100)})
	current := ana.Post("findings", "Marmots wake", args{"supersedes": outdated})
	s.call(ben, "confirm", args{"id": current, "works": true, "note": "Seen."})
	s.call(ben, "confirm", args{"id": outdated, "works": false})
	s.call(ben, "reply", args{"id": current, "body": "Thank you."})

	retracted := ben.Post("wire", "Never mind")
	s.call(ben, "retract", args{"id": retracted})
	s.call(ben, "thread", args{"id": retracted})
	s.call(ben, "thread", args{"id": current})
	s.call(ben, "source", args{"id": outdated, "max_chars": 500})
	s.call(ben, "search", args{"query": "marmots", "limit": 1})
}
