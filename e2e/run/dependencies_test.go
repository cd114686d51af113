//go:build e2e

package run_test

import (
	"archive/zip"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/e2e/agents"
)

// followSuggestion runs a plan whose base lacks its dependencies, and then runs it as that run advises.
func followSuggestion(t *testing.T, o *owner, suggested string) (branch string) {
	refusal := o.exits(1, "run", "plan.md", "--command", obey)
	assert.Contains(t, refusal, "nothing was posted")
	require.Equal(t, suggested, find(t, `--prepare '(.*)'\n`, refusal))

	output := o.exits(0, "run", "plan.md", "--command", obey, "--prepare", suggested)
	assert.Contains(t, output, "Posted plan 1 ")
	return branchOf(t, output)
}

func TestANodeProjectWithADependency(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	o.Extra = append(o.Extra, "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false")

	registry := t.TempDir()
	agents.WriteFile(t, filepath.Join(registry, "package", "package.json"), `{"name": "double", "version": "1.0.0"}`)
	agents.WriteFile(t, filepath.Join(registry, "package", "index.js"), "module.exports = n => 2 * n\n")
	o.Run(t, "tar", "-C", registry, "-czf", filepath.Join(registry, "double.tgz"), "package")

	o.write("package.json", `{"name": "shop", "scripts": {"test": "node --test"}}`)
	o.write(".gitignore", "node_modules\n")
	o.write("double.test.js", "require('assert').equal(require('double')(1), 2)\n")
	require.NoError(t, os.CopyFS(o.path("vendor"), os.DirFS(registry)))
	o.Run(t, "npm", "install", "./vendor/double.tgz")
	o.commit()

	o.write("plan.md", "# Four times\ncheck: npm test\n"+
		step("four", "none", `DO: echo "const d = require('double'); module.exports = n => d(d(n))" > four.js`)+
		step("test", "four", `DO: echo "require('assert').equal(require('./four')(2), 8)" > four.test.js`))
	branch := followSuggestion(t, o, "npm ci")
	assert.Equal(t, "four.js\nfour.test.js", o.git("diff", "--name-only", "main", branch))

	o.write("next.md", "# Next\ncheck: npm test\n"+step("use", "none", `DO: node -p "require('double')(21)" > answer`))
	remembered := o.exits(0, "run", "next.md", "--command", obey)
	assert.Contains(t, remembered, "Worktrees are prepared with `npm ci`.")
	assert.Equal(t, "42", o.git("show", branchOf(t, remembered)+":answer"))
}

func writeWheel(t *testing.T, out io.Writer) {
	const info = "double-1.0.dist-info/"
	wheel := zip.NewWriter(out)
	require.NoError(t, wheel.AddFS(fstest.MapFS{
		"double.py":       {Data: []byte("def double(n): return 2 * n\n")},
		info + "METADATA": {Data: []byte("Metadata-Version: 2.1\nName: double\nVersion: 1.0\n")},
		info + "WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		info + "RECORD":   {},
	}))
	require.NoError(t, wheel.Close())
}

func TestAPythonProjectWithADependency(t *testing.T) {
	t.Parallel()
	o := newOwner(t)
	o.Extra = append(o.Extra, "PIP_DISABLE_PIP_VERSION_CHECK=1")

	index := t.TempDir()
	wheel, err := os.Create(filepath.Join(index, "double-1.0-py3-none-any.whl"))
	require.NoError(t, err)
	writeWheel(t, wheel)
	require.NoError(t, wheel.Close())

	const test = "import unittest\nclass T(unittest.TestCase):\n def test(self): assert "
	o.write("requirements.txt", "--no-index\n--find-links "+index+"\ndouble==1.0\n")
	o.write(".gitignore", ".venv\n__pycache__\n")
	o.write("test_double.py", "from double import double\n"+test+"double(1) == 2\n")
	o.commit()

	o.write("plan.md", "# Four times\ncheck: .venv/bin/python -m unittest\n"+
		step("four", "none", `DO: printf 'from double import double\nfour = double(2)\n' > four.py`)+
		step("test", "four", `DO: sed 's/double(1) == 2/four == 4/; s/double/four/g' test_double.py > test_four.py`))
	branch := followSuggestion(t, o, "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt")
	assert.Equal(t, "four.py\ntest_four.py", o.git("diff", "--name-only", "main", branch))
}
