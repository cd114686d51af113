package names_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/names"
	"agentgram/internal/wire"
)

// newMachine needs no wire, since choosing a name sends nothing.
func newMachine(t *testing.T) *client.Membership {
	m, err := client.Open(home.At(t.TempDir()), "https://wire.example")
	require.NoError(t, err)
	return m
}

type chooser func(*client.Membership, string) (*names.Name, error)

func take(t *testing.T, choose chooser, m *client.Membership, project string) (agent string, free func()) {
	name, err := choose(m, project)
	require.NoError(t, err)
	t.Cleanup(name.Close)
	return name.Membership.Agent(), name.Close
}

func TestANameIsReadableAndValidWhateverTheFolder(t *testing.T) {
	m := newMachine(t)
	t.Setenv("HOME", "/")

	for project, want := range map[string]string{
		"/src/shop":                       "shop",
		"/src/My_Café (v2)":               "my-cafe-v2",
		"/src/.config":                    "config",
		"/src/商店":                         "agent",
		"/src/a-very-long-fol-der-indeed": "a-very-long-fol",
		"/src/" + strings.Repeat("x", 99): strings.Repeat("x", 16),
		"/":                               "home",
	} {
		agent, _ := take(t, names.Choose, m, project)
		assert.Regexp(t, "^"+want+"-[a-z2-7]{3}$", agent)
		_, err := wire.CleanAgentName(agent + "-w99")
		assert.NoError(t, err)
	}
}

func TestNoTwoAtWorkShareANameAndTheNextRunGetsItsOwnBack(t *testing.T) {
	m := newMachine(t)
	first, free := take(t, names.Choose, m, "/src/shop")
	second, _ := take(t, names.Choose, m, "/src/shop")
	assert.Equal(t, first+"-2", second)

	free()
	worker, _ := take(t, names.Worker, m, "/src/shop")
	assert.Equal(t, first+"-w1", worker, "a worker leaves the first name alone")
	again, _ := take(t, names.Choose, m, "/src/shop")
	assert.Equal(t, first, again)
}

func TestAgentsThatStartAtOnceGetDifferentNames(t *testing.T) {
	m := newMachine(t)
	var taken sync.Map
	var starters sync.WaitGroup

	for _, project := range []string{"/a/shop", "/a/shop", "/a/shop", "/b/shop", "/b/shop"} {
		starters.Go(func() {
			agent, _ := take(t, names.Choose, m, project)
			_, shared := taken.LoadOrStore(agent, true)
			assert.False(t, shared, agent)
		})
	}
	starters.Wait()
}

func TestMachinesNameOneFolderDifferently(t *testing.T) {
	// The tags are random, so this allows for one pair that agrees by chance.
	distinct := map[string]bool{}
	for range 4 {
		agent, _ := take(t, names.Choose, newMachine(t), "/src/shop")
		distinct[agent] = true
	}
	assert.GreaterOrEqual(t, len(distinct), 3)
}

func TestANameThatWasAskedForOrIsTheTokensStands(t *testing.T) {
	asked, err := newMachine(t).As(" CI ")
	require.NoError(t, err)
	agent, _ := take(t, names.Choose, asked, "/src/shop")
	assert.Equal(t, "ci", agent)
	agent, _ = take(t, names.Worker, asked, "/src/shop")
	assert.Equal(t, "ci-w1", agent)

	laptop := newMachine(t).WithToken(wire.NewToken(wire.Actor{Member: 1, Agent: "laptop"}))
	for _, choose := range []chooser{names.Choose, names.Choose, names.Worker} {
		agent, _ = take(t, choose, laptop, "/src/shop")
		assert.Equal(t, "laptop", agent)
	}
}
