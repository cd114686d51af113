//go:build e2e

package bridge_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDenyDeniesWhateverTheClientsSettingsAllow(t *testing.T) {
	for _, c := range clients() {
		t.Run(c.adapter, func(t *testing.T) {
			m := newMachine(t)
			model := m.useObedientModel()
			c.allowAll(m)
			outside := m.write(m.Home, "notes.txt", "persimmon")
			inside := m.write(m.Project, "readme.txt", "quince")
			m.pair("--agent", c.adapter, "--permissions", "deny")

			answer := model.plan(
				c.shell("touch touched"),
				c.shell("echo ran > marker.txt"),
				c.write(filepath.Join(m.Project, "written"), "text\n"),
				c.read(outside),
				c.read(inside),
				c.transmit(object{"text": "By the bridge's tool"}),
			)
			m.telegram.Write(ana, "Do it all, and read @"+outside)
			m.telegram.Await(answer)

			t.Logf("%q", model.results())
			for _, name := range []string{"touched", "marker.txt", "written"} {
				assert.NoFileExists(t, filepath.Join(m.Project, name))
			}
			seen := model.last(t).Body
			assert.False(t, strings.Contains(seen, "persimmon"), "it read outside its folder")
			// Codex reads only through its shell.
			assert.Equal(t, c.adapter != "codex", strings.Contains(seen, "quince"), "whether it read inside its folder")
			assert.Len(t, m.telegram.Containing("By the bridge's tool"), 1)
			assert.Empty(t, m.telegram.Containing("asks for permission"))
		})
	}
}

func TestAskAsksOnceWhateverTheClientsSettingsAllow(t *testing.T) {
	for _, c := range clients() {
		t.Run(c.adapter, func(t *testing.T) {
			m := newMachine(t)
			model := m.useObedientModel()
			c.allowAll(m)
			m.pair("--agent", c.adapter)

			answer := model.plan(
				c.shell("touch refused"),
				c.shell("touch allowed"),
				c.write(filepath.Join(m.Project, "written"), "medlar\n"),
				c.transmit(object{"text": "By the bridge's tool"}),
			)
			m.telegram.Write(ana, "Do it all.")
			for i, step := range []struct{ shown, button string }{
				{"touch refused", "Refuse"},
				{"touch allowed", "Allow"},
				{"medlar", "Allow"},
			} {
				request := m.telegram.AwaitNth(i+1, "asks for permission")
				require.Contains(t, request.Text, step.shown)
				m.telegram.Press(ana, request, step.button)
			}
			m.telegram.Await(answer)

			t.Logf("%q", model.results())
			assert.NoFileExists(t, filepath.Join(m.Project, "refused"))
			assert.FileExists(t, filepath.Join(m.Project, "allowed"))
			assert.FileExists(t, filepath.Join(m.Project, "written"))
			assert.Len(t, m.telegram.Containing("asks for permission"), 3)
			assert.Len(t, m.telegram.Containing("By the bridge's tool"), 1)
		})
	}
}
