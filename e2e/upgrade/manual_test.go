//go:build e2e

package upgrade_test

import (
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/harness"
)

// reader follows a page of the release's manual, as it is written there, against today's wire.
type reader struct {
	*page
	t      *testing.T
	binary string // on the reader's own machine
	wire   *wire
}

// guide is how one page is followed.
type guide struct {
	follow func(reader)
	// withReleaseToo says that the page's commands are a wire's clients, which people upgrade later than the wire.
	withReleaseToo bool
}

var guides = map[string]guide{
	"README.md":                 {reader.readme, true},
	"SECURITY.md":               {reader.security, false},
	"docs/start.md":             {reader.start, true},
	"docs/connect.md":           {reader.connect, true},
	"docs/coordinate.md":        {reader.coordinate, true},
	"docs/guard.md":             {reader.guard, true},
	"docs/moderate.md":          {reader.moderate, false},
	"docs/deploy.md":            {reader.deploy, false},
	"docs/reading.md":           {reader.reading, false},
	"docs/bridge.md":            {reader.bridge, false},
	"docs/bridge-wire.md":       {reader.bridgeWire, true},
	"docs/bridge-providers.md":  {reader.bridgeProviders, false},
	"docs/bridge-reference.md":  {reader.bridgeReference, false},
	"docs/bridge-agentproto.md": {reader.bridgeAgentproto, false},
}

func TestTheCommandsInTheManualOfTheReleaseWork(t *testing.T) {
	t.Parallel()
	for _, name := range releasedPages(t) {
		commands := allCommands(read(t, releaseDir, name))
		guide, found := guides[name]
		if !found {
			assert.Empty(t, commands, "no guide follows %s", name)
			continue
		}

		binaries := map[string]string{"today": harness.Binary(t)}
		if guide.withReleaseToo {
			binaries["release"] = released("agentgram")
		}
		for version, binary := range binaries {
			t.Run(name+"/"+version, func(t *testing.T) {
				t.Parallel()
				guide.follow(newReader(t, binary, commands))
			})
		}
	}
}

func releasedPages(t *testing.T) []string {
	top, err := fs.Glob(os.DirFS(releaseDir), "*.md")
	require.NoError(t, err)
	docs, err := fs.Glob(os.DirFS(releaseDir), "docs/*.md")
	require.NoError(t, err)

	require.NotEmpty(t, docs)
	return slices.Concat(top, docs)
}

func newReader(t *testing.T, binary string, commands []string) reader {
	r := reader{page: newPage(t, slices.Clone(commands)), t: t, binary: binary, wire: newWire(t, harness.Binary(t))}
	r.fill("http://127.0.0.1:8080", r.wire.URL)
	r.fill("https://wire.example.org", r.wire.URL)
	return r
}

// newcomer starts the wire, and returns the machine of someone who has not joined it.
func (r reader) newcomer() *machine {
	r.wire.start()
	m := newMachine(r.t, r.binary)
	m.signInToGitHub(r.wire, "ana")
	return m
}

func (r reader) member() *machine {
	m := r.newcomer()
	m.run("agentgram join --wire " + r.wire.URL)
	return m
}

// call runs the command that holds some text, and returns its tool's result.
func (r reader) call(m *machine, text string) toolResult {
	r.t.Helper()
	return decode[toolResult](r.t, m.run(r.take(text)))
}
