package run

import (
	"context"
	"slices"
	"strings"

	"agentgram/internal/agent/git"
)

// lockfile is a file that tells how a project's dependencies are fetched.
type lockfile struct {
	language string
	name     string
	command  string
}

// lockfiles has the most telling file of each language first. Each command keeps what it fetches in the worktree,
// or in a cache that the sandbox is given.
func lockfiles() []lockfile {
	const venv = "python3 -m venv .venv && .venv/bin/pip install "
	return []lockfile{
		{"node", "pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
		{"node", "bun.lock", "bun install --frozen-lockfile"},
		{"node", "bun.lockb", "bun install --frozen-lockfile"},
		{"node", ".yarnrc.yml", "YARN_ENABLE_GLOBAL_CACHE=false yarn install --immutable"},
		{"node", "yarn.lock", "yarn install --frozen-lockfile"},
		{"node", "package-lock.json", "npm ci"},
		{"node", "npm-shrinkwrap.json", "npm ci"},
		{"python", "uv.lock", "uv sync --frozen"},
		{"python", "poetry.lock", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install"},
		{"python", "Pipfile.lock", "PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev"},
		{"python", "requirements-dev.txt", venv + "-r requirements-dev.txt"},
		{"python", "requirements.txt", venv + "-r requirements.txt"},
		{"python", "pyproject.toml", venv + "-e ."},
		{"ruby", "Gemfile.lock", "bundle config set --local path vendor/bundle && bundle install"},
		{"php", "composer.lock", "composer install"},
		{"rust", "Cargo.lock", "cargo fetch --locked"},
		{"go", "go.sum", "go mod download"},
	}
}

// suggestion is a prepare command for a repository. It is made of our own words alone, so it is safe to paste.
type suggestion struct {
	lockfiles string
	command   string // "" if there is no lockfile
	hint      string
	isNeeded  bool // the owner's own package caches cannot stand in for it

	hasSubmodules bool
}

func suggestPrepare(ctx context.Context, project, commit string) suggestion {
	listing, _ := git.Repo{Dir: project}.Run(ctx, "ls-tree", "--name-only", "-z", commit)
	return suggestFor(git.Records(listing))
}

func suggestFor(files []string) suggestion {
	var languages, names, commands []string
	for _, known := range lockfiles() {
		if slices.Contains(files, known.name) && !slices.Contains(languages, known.language) {
			languages = append(languages, known.language)
			names = append(names, known.name)
			commands = append(commands, known.command)
		}
	}

	found := suggestion{lockfiles: strings.Join(names, " and "), command: strings.Join(commands, " && ")}
	found.hasSubmodules = slices.Contains(files, ".gitmodules")
	found.isNeeded = slices.ContainsFunc(languages, func(language string) bool {
		return language != "go" && language != "rust"
	})
	if slices.Contains(languages, "python") {
		found.hint = "The check must run Python's tools from .venv, as in `.venv/bin/python -m pytest`."
	}
	return found
}
