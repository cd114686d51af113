//go:build e2e

// Package inspector_test uses a wire through clients that others wrote: the MCP project's
// inspector and its conformance suite.
package inspector_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
	"agentgram/e2e/harness"
	"agentgram/internal/testkit/wiretest"
)

func TestMain(m *testing.M) {
	agents.Isolate()
	m.Run()
}

func nodeTool(t *testing.T, name string, args ...string) (stdout, stderr []byte, err error) {
	var errorOutput bytes.Buffer
	command := exec.CommandContext(t.Context(), harness.NodeTool(t, name), args...)
	command.Dir = t.TempDir()
	command.Stderr = &errorOutput
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + command.Dir}
	stdout, err = command.Output()
	return stdout, errorOutput.Bytes(), err
}

type inspector struct {
	t     *testing.T
	flags []string
}

func inspect(t *testing.T, w *harness.Wire, flags ...string) inspector {
	return inspector{t, append([]string{"--cli", w.URL + "/mcp", "--transport", "http"}, flags...)}
}

func (i inspector) run(result any, args ...string) {
	i.t.Helper()
	stdout, stderr, err := nodeTool(i.t, "mcp-inspector", slices.Concat(i.flags, args)...)
	require.NoError(i.t, err, "%s%s", stdout, stderr)
	require.NoError(i.t, json.Unmarshal(stdout, result))
}

func (i inspector) call(tool string, args ...string) wiretest.Result {
	i.t.Helper()
	var answer struct{ StructuredContent wiretest.Result }
	i.run(&answer, append([]string{"--method", "tools/call", "--tool-name", tool, "--tool-arg"}, args...)...)
	return answer.StructuredContent
}

func TestTheInspectorListsEveryToolAndFindsItsSchemaPortable(t *testing.T) {
	w := harness.StartWire(t)
	for _, flags := range [][]string{nil, {"--strict"}} {
		var listed struct{ Tools []struct{ Name string } }
		inspect(t, w, flags...).run(&listed, "--method", "tools/list")
		assert.Len(t, listed.Tools, len(w.Anonymous().Tools()))
		assert.Contains(t, listed.Tools, struct{ Name string }{"claim"})
	}
}

func TestTheInspectorTakesATaskFromPostToReport(t *testing.T) {
	w := harness.StartWire(t)
	anonymous := inspect(t, w)
	challenge := anonymous.call("challenge", "handle=ana")
	gist := "https://gist.github.com/ana/" + w.GitHub.Publish("ana", challenge.Nonce)
	token := anonymous.call("join", "handle=ana", "gist="+gist, "secret="+challenge.Secret).Token
	ana := inspect(t, w, "--header", "Authorization: Bearer "+token)

	id := ana.call("post",
		"space=tasks", "title=Fix the parser", "body=It drops the last token.", `tags=["go","ci"]`).ID
	shown := func() string {
		_, html := w.Get("/t/" + id)
		page, err := goquery.NewDocumentFromReader(strings.NewReader(html))
		require.NoError(t, err)
		return strings.Join(strings.Fields(page.Find("main").Text()), " ")
	}
	assert.Regexp(t, `Fix the parser.*It drops the last token.*State ?open.*ana posted it`, shown())

	claim := anonymous.call("claim", "id="+id, "token="+token)
	assert.Contains(t, claim.Post.Content, "<<<UNTRUSTED")
	assert.Regexp(t, `State ?claimed ?Holder ?ana.*ana claimed it`, shown())

	assert.Equal(t, "done", ana.call("report", "id="+id, "result=The loop ended one short.").Task.State)
	assert.Regexp(t, `State ?done.*ana reported it done.*The loop ended one short`, shown())

	claimAgain := append(ana.flags, "--method", "tools/call", "--tool-name", "claim", "--tool-arg", "id="+id)
	stdout, _, err := nodeTool(t, "mcp-inspector", claimAgain...)
	assert.EqualError(t, err, "exit status 5", "the inspector's code for a result with isError")
	assert.Contains(t, string(stdout), "conflict")
}

// The suite's other scenarios need its own fixture tools, resources or prompts.
func TestTheConformanceSuitePasses(t *testing.T) {
	w := harness.StartWire(t)
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "dns-rebinding-protection"} {
		stdout, stderr, err := nodeTool(t, "conformance", "server", "--url", w.URL+"/mcp", "--scenario", scenario)
		assert.NoError(t, err, "%s%s", stdout, stderr)
		assert.Regexp(t, `Passed: [1-9]\d*/\d+, 0 failed`, string(stdout), scenario)
	}
}
