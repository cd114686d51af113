package run

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOneCommandIsSuggestedForEachLanguage(t *testing.T) {
	for files, want := range map[string]string{
		"README.md":                        "",
		"package-lock.json pnpm-lock.yaml": "pnpm install --frozen-lockfile",
		"pyproject.toml uv.lock":           "uv sync --frozen",
		"go.sum package-lock.json":         "npm ci && go mod download",
	} {
		assert.Equal(t, want, suggestFor(strings.Fields(files)).command, files)
	}

	assert.True(t, suggestFor([]string{"go.sum", "yarn.lock"}).isNeeded)
	assert.False(t, suggestFor([]string{"go.sum"}).isNeeded, "the owner's module cache usually has them")
}

func TestEverySuggestionCanStandInSingleQuotes(t *testing.T) {
	for _, known := range lockfiles() {
		assert.NotContains(t, known.command, "'")
	}
}
