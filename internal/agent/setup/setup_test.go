package setup_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/setup"
)

type files = map[string]string

// user is a home folder with some files in it.
type user struct {
	t    *testing.T
	home string
	dirs home.Dirs
}

func newUser(t *testing.T, own files) user {
	u := user{t, t.TempDir(), home.At(t.TempDir())}
	t.Setenv("HOME", u.home)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(name, "")
	}
	for name, text := range own {
		u.write(name, text)
	}
	return u
}

func (u user) write(name, text string) {
	path := filepath.Join(u.home, name)
	require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(u.t, os.WriteFile(path, []byte(text), 0o640))
}

// all returns every file's text, and "/" for each folder.
func (u user) all() files {
	found := files{}
	require.NoError(u.t, fs.WalkDir(os.DirFS(u.home), ".", func(name string, entry fs.DirEntry, err error) error {
		text, _ := os.ReadFile(filepath.Join(u.home, name))
		found[name] = string(text)
		if entry.IsDir() {
			found[name] = "/"
		}
		return err
	}))
	return found
}

func (u user) setup(client guard.Client) setup.Setup {
	const program = "/my tools/agentgram"
	return setup.Setup{Client: client, Dirs: u.dirs, Program: program, Self: program, Unattended: true}
}

func must(t *testing.T, step func() ([]string, error)) []string {
	t.Helper()
	changed, err := step()
	require.NoError(t, err)
	return changed
}

const (
	claudeSettings = "{\n\t\"permissions\": {\"allow\": [\"Bash(ls *)\", \"mcp__agentgram\"]},\n" +
		"\t\"hooks\": {\n\t\t\"PreToolUse\": [\n" +
		"\t\t\t{\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"lint && go\"}]}\n" +
		"\t\t],\n\t\t\"SessionStart\": []\n\t}\n}\n"
	geminiSettings = "// mine\n{\n  \"mcpServers\": {\n" +
		"    /* docs */ \"docs\": {\"command\": \"docs\"} // the manual\n" +
		"  },\n  \"hooks\": {\n    // none yet\n  }\n}"
	codexConfig = "# mine\nmodel = \"m\" # the best\n\n[mcp_servers.docs]\ncommand = 'docs'\n"
)

func TestSettingsComeThroughSetupAndRemovalByteForByte(t *testing.T) {
	windows := func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") }
	for name, own := range map[string]files{
		"none": {},
		"empty": {
			".claude.json":          "{}",
			".gemini/settings.json": "{ }\n",
			".codex/config.toml":    "",
			".codex/hooks.json":     `{"hooks":{}}`,
		},
		"kept": {
			".claude/settings.json": claudeSettings,
			".claude.json":          `{"n":12345678901234567890,"s":"\u00e9<"}`,
			".gemini/settings.json": geminiSettings,
			".codex/config.toml":    codexConfig,
		},
		"windows": {
			".claude/settings.json": windows(claudeSettings),
			".gemini/settings.json": windows(geminiSettings),
			".codex/config.toml":    windows(codexConfig),
		},
		"ragged": {
			".codex/config.toml":           "model = 'm'",
			".gemini/settings.json":        "{\"hooks\": {\n  }}",
			".agents/skills/tick/SKILL.md": "my own",
		},
	} {
		for _, client := range []guard.Client{guard.Claude, guard.Codex, guard.Gemini} {
			t.Run(name+" "+string(client), func(t *testing.T) {
				u := newUser(t, own)
				before := u.all()
				for _, path := range must(t, u.setup(client).Install) {
					requireParses(t, path)
				}
				assert.Empty(t, must(t, u.setup(client).Install), "a repeat changes nothing")
				must(t, u.setup(client).Remove)
				assert.Equal(t, before, u.all())
				assert.Empty(t, must(t, u.setup(client).Remove))
			})
		}
	}
}

func requireParses(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Contains(t, string(text), "agentgram")
	text = home.TrimBOM(text)
	switch {
	case strings.HasSuffix(path, ".toml"):
		require.NoError(t, toml.Unmarshal(text, new(any)))
	case strings.Contains(path, ".gemini"):
		_, err := hujson.Parse(text)
		require.NoError(t, err)
	case strings.HasSuffix(path, ".json"):
		require.True(t, json.Valid(text), string(text))
	}
}

func TestAFileThatCannotBeUnderstoodStopsEverything(t *testing.T) {
	for _, c := range []struct {
		client     guard.Client
		name, text string
	}{
		{guard.Claude, ".claude/settings.json", `{"hooks": `},
		{guard.Claude, ".claude/settings.json", "// not for this client\n{}"},
		{guard.Claude, ".claude/settings.json", `{"hooks": {"PreToolUse": "lint"}}`},
		{guard.Claude, ".claude.json", `{"mcpServers": {"agentgram": {"url": "https://wire.example/mcp"}}}`},
		{guard.Gemini, ".gemini/settings.json", `[]`},
		{guard.Codex, ".codex/config.toml", "model = "},
		{guard.Codex, ".codex/config.toml", `mcp_servers = { docs = { command = "docs" } }`},
		{guard.Codex, ".codex/config.toml", "[mcp_servers.agentgram]\nurl = 'https://wire.example/mcp'"},
	} {
		u := newUser(t, files{c.name: c.text})
		before := u.all()
		_, err := u.setup(c.client).Install()
		assert.ErrorContains(t, err, filepath.Join(u.home, c.name))
		assert.Equal(t, before, u.all())
	}
}

func TestASymlinkAndAModeSurvive(t *testing.T) {
	u := newUser(t, files{"dotfiles/claude.json": claudeSettings, ".claude/other": ""})
	link := filepath.Join(u.home, ".claude", "settings.json")
	require.NoError(t, os.Symlink("../dotfiles/claude.json", link))
	must(t, u.setup(guard.Claude).Install)
	assert.Contains(t, u.all()["dotfiles/claude.json"], "guard hook")
	must(t, u.setup(guard.Claude).Remove)

	_, err := os.Readlink(link)
	assert.NoError(t, err)
	info, err := os.Stat(link)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o640), info.Mode())
}

func TestLaterChangesByTheUserOrTheClientAreKept(t *testing.T) {
	u := newUser(t, files{".codex/config.toml": codexConfig})
	must(t, u.setup(guard.Codex).Install)
	const later = "\n# trust\n[hooks.state.key]\ntrusted_hash = \"h\"\n"
	const approval = "\n[mcp_servers.agentgram.tools.post]\napproval_mode = \"approve\"\n"
	u.write(".codex/config.toml", u.all()[".codex/config.toml"]+approval+later)
	hooks := strings.Replace(u.all()[".codex/hooks.json"], `"hooks": {`, `"hooks": {"Stop": [],`, 1)
	u.write(".codex/hooks.json", hooks)
	assert.Empty(t, must(t, u.setup(guard.Codex).Install))
	must(t, u.setup(guard.Codex).Remove)
	assert.Equal(t, codexConfig+later, u.all()[".codex/config.toml"])
	assert.JSONEq(t, `{"hooks": {"Stop": []}}`, u.all()[".codex/hooks.json"])
}

func TestASecondSetupReplacesTheFirst(t *testing.T) {
	u := newUser(t, nil)
	for _, client := range []guard.Client{guard.Claude, guard.Codex, guard.Gemini} {
		must(t, u.setup(client).Install)
		must(t, setup.Setup{Client: client, Dirs: u.dirs, Program: "/bin/agentgram"}.Install)
	}
	for name, text := range u.all() {
		assert.NotContains(t, text, "my tools", name)
		assert.NotContains(t, text, "guard exec", name)
	}
	const skill = ".agents/skills/agentgram-tick/SKILL.md"
	must(t, u.setup(guard.Codex).Remove)
	assert.Contains(t, u.all()[skill], "name: agentgram-tick", "Gemini CLI still uses it")
	must(t, u.setup(guard.Gemini).Remove)
	assert.NotContains(t, u.all(), skill)
}

// A hook that stayed behind would deny every tool once the program is deleted.
func TestRemoveFindsAHookThatItsOwnerHasEdited(t *testing.T) {
	const settings, own = ".claude/settings.json", `{"type": "command", "command": "lint"}`
	for edit, left := range map[string]string{
		`"onFailure": "block", "timeout": 30}`: "",
		`"onFailure": "block"}, ` + own:        `{"hooks": {"PreToolUse": [{"hooks": [` + own + `]}]}}`,
	} {
		u := newUser(t, nil)
		s := u.setup(guard.Claude)
		must(t, s.Install)
		u.write(settings, regexp.MustCompile(`"onFailure": "block"\s*}`).ReplaceAllString(u.all()[settings], edit))
		must(t, s.Install)
		must(t, s.Remove)
		if left == "" {
			assert.NotContains(t, u.all(), settings)
		} else {
			assert.JSONEq(t, left, u.all()[settings])
		}
	}
}
