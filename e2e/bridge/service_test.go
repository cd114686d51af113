//go:build e2e

package bridge_test

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"

	"agentgram/e2e/harness"
	stand "agentgram/internal/bridge/bridgetest"
)

// managerScript stands in for systemctl and launchctl. It notes its arguments, and fails if told to.
const managerScript = `#!/bin/sh
echo "$@" >> "$HOME/calls"
[ -e "$HOME/broken" ] && { echo "Failed to connect to bus"; exit 1; }
case $1 in
print) [ -s "$HOME/loaded" ] ;;
bootstrap) echo yes > "$HOME/loaded" ;;
bootout) : > "$HOME/loaded" ;;
esac
`

// managed is a home whose PATH has nothing but the stand-in for one service manager.
type managed struct {
	t         *testing.T
	home, key string
}

func newManaged(t *testing.T, manager string) managed {
	m := managed{t: t, home: filepath.Join(t.TempDir(), `a $HOME, 100% <odd> & "quoted"`), key: "key-" + t.Name()}
	require.NoError(t, os.MkdirAll(filepath.Join(m.home, "bin"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(m.home, "bin", manager), []byte(managerScript), 0o700))
	return m
}

func (m managed) bridge(args ...string) (string, error) {
	command := exec.Command(harness.Binary(m.t), append([]string{"bridge"}, args...)...)
	command.Env = []string{
		"HOME=" + m.home, "PATH=" + filepath.Join(m.home, "bin"),
		"ANTHROPIC_API_KEY=" + m.key, "OTHER_SECRET=unrelated",
	}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (m managed) read(path string) string {
	text, err := os.ReadFile(filepath.Join(m.home, path))
	require.NoError(m.t, err)
	return string(text)
}

func unitCommand(t *testing.T, unit string) []string {
	line := regexp.MustCompile(`(?m)^ExecStart=(.*)$`).FindStringSubmatch(unit)[1]
	words, err := shell.Fields(strings.NewReplacer("%%", "%", "$$", `\$`).Replace(line), nil)
	require.NoError(t, err)
	return words
}

func jobCommand(t *testing.T, job string) []string {
	var plist struct {
		Words []string `xml:"dict>array>string"`
	}
	require.NoError(t, xml.Unmarshal([]byte(job), &plist))
	return plist.Words
}

func TestTheServiceRunsTheBridgeAndIsRemovedAgain(t *testing.T) {
	const settings = ".local/state/agentgram/bridge/service.json"
	for _, c := range []struct {
		manager, file, started, stopped string
		command                         func(*testing.T, string) []string
	}{
		{"systemctl", ".config/systemd/user/agentgram-bridge.service", "--user enable", "disable --now", unitCommand},
		{"launchctl", "Library/LaunchAgents/agentgram.bridge.plist", "bootstrap gui/", "bootout gui/", jobCommand},
	} {
		t.Run(c.manager, func(t *testing.T) {
			m := newManaged(t, c.manager)
			adapter := "own=agent " + m.key
			for range 2 {
				output, err := m.bridge("service", "install", "--listen", "127.0.0.1:0", "--adapter", adapter)
				require.NoError(t, err, output)
				assert.NotContains(t, output, m.key)
			}
			assert.Contains(t, m.read("calls"), c.started)
			assert.NotContains(t, m.read(c.file), m.key)
			assert.Contains(t, m.read(settings), m.key)
			assert.NotContains(t, m.read(settings), "unrelated")
			info, err := os.Stat(filepath.Join(m.home, settings))
			require.NoError(t, err)
			assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())

			output, err := m.bridge("status")
			require.Error(t, err)
			assert.Contains(t, output, "the service is installed, but no bridge is running")

			words := c.command(t, m.read(c.file))
			service := exec.Command(words[0], words[1:]...)
			service.Env = []string{"HOME=" + m.home}
			daemon := harness.Start(t, service)
			daemon.Await(`serving on`)
			output, err = m.bridge("status")
			require.NoError(t, err, output)
			assert.Regexp(t, `ok +bridge +running`, output)
			daemon.Kill()

			require.NoError(t, os.Remove(filepath.Join(m.home, "calls")))
			for range 2 {
				output, err := m.bridge("service", "remove")
				require.NoError(t, err, output)
			}
			assert.Contains(t, m.read("calls"), c.stopped)
			assert.NoFileExists(t, filepath.Join(m.home, c.file))
			assert.NoFileExists(t, filepath.Join(m.home, settings))
			assert.NotEmpty(t, m.read(".local/state/agentgram/bridge/bridge.db"))
		})
	}
}

func TestAFailedInstallLeavesNothingAndAnOwnersUnitIsKept(t *testing.T) {
	m := newManaged(t, "systemctl")
	unit := filepath.Join(m.home, ".config/systemd/user/agentgram-bridge.service")
	require.NoError(t, os.WriteFile(filepath.Join(m.home, "broken"), nil, 0o600))

	output, err := m.bridge("service", "install")
	require.Error(t, err)
	assert.Contains(t, output, "Failed to connect to bus")
	assert.NoFileExists(t, unit)
	assert.NoFileExists(t, filepath.Join(m.home, ".local/state/agentgram/bridge/service.json"))

	require.NoError(t, os.WriteFile(unit, []byte("[Service]\n"), 0o600))
	for _, verb := range []string{"install", "remove"} {
		output, err := m.bridge("service", verb)
		require.Error(t, err)
		assert.Contains(t, output, "was not written by agentgram")
	}
	assert.FileExists(t, unit)
}

func TestOneCommandPairsSlack(t *testing.T) {
	m := newMachine(t)
	slack := stand.NewSlack(t)
	m.useAgent("scripted", "true")

	command := m.agentgram(append([]string{"bridge", "pair", "slack", "--slack-api", slack.URL}, m.flags...)...)
	command.Env = append(command.Env, "TELEGRAM_BOT_TOKEN="+stand.BotToken, "AGENTGRAM_TOKEN=not-for-slack")
	command.Stdin = strings.NewReader(stand.SlackBotToken + "\n" + stand.SlackAppToken + "\n")
	m.serve(command)
	m.daemon.Await(`manifest_json=`)

	slack.Push(stand.SlackEvent("D1", "U1", "1.1", m.daemon.Await(`within ten minutes: (\w+)\n`)))
	m.daemon.Await(`Paired`)
	slack.Await("Paired.")
	assert.Regexp(t, `ok +account slack/default +signed in as @stand_in`, m.run("", "bridge", "status"))
}
