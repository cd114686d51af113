package land

import (
	"path"
	"slices"
	"strings"

	"agentgram/internal/agent/worktree"
)

// These are patterns for one name in a path, be it a folder's or the file's. Case is ignored, as some file
// systems do.
const (
	// Beyond those that a worktree withholds.
	agentNames = `.mcp.json .claude-plugin .cursor .cursorrules .windsurf .windsurfrules .clinerules .roo .roorules
		.kiro .junie .continue .amazonq .aider* .goosehints .opencode opencode.json opencode.jsonc .qwen qwen.md
		agent.md skill.md copilot-instructions.md mcp.json .vscode`

	ciNames = `.github .gitlab .gitlab-ci* *.gitlab-ci.yml .gitea .forgejo .circleci .buildkite .woodpecker* .drone.*
		.travis.yml .cirrus.* .semaphore .teamcity .tekton .builds .build.yml .ci jenkinsfile* azure-pipelines*
		.azure-pipelines* .azuredevops bitbucket-pipelines.yml appveyor.yml .appveyor.yml cloudbuild.y*ml
		buildspec.y*ml codemagic.yaml bitrise.yml`

	fixtureNames = `testdata fixtures __fixtures__ __snapshots__`

	testNames = fixtureNames + ` test tests __tests__ spec e2e *_test.* *.test.* *.spec.* *_spec.rb test_*.py
		test.* tests.* conftest.py pytest.ini jest.config.* vitest.config.*`

	interpreterNames = `env sh bash dash zsh python* node bun ruby perl php`

	buildNames = `makefile gnumakefile *.mk justfile taskfile.y*ml cmakelists.txt *.cmake meson.build configure
		configure.ac build.bazel *.bzl dockerfile* go.mod go.sum go.work package.json package-lock.json
		npm-shrinkwrap.json pnpm-lock.yaml *.lock .npmrc .yarnrc* tsconfig*.json *.config.js *.config.mjs *.config.ts
		pyproject.toml setup.py setup.cfg tox.ini noxfile.py requirements*.txt pipfile cargo.toml build.rs .cargo
		pom.xml *.gradle *.gradle.kts gradlew mvnw gemfile rakefile *.gemspec *.csproj composer.json flake.nix .envrc
		.husky .githooks .pre-commit-config.yaml .gitattributes .gitmodules .devcontainer`
)

// isSensitive tells whether a file is obeyed outside any sandbox, by an agent's client or by CI.
func isSensitive(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), worktree.IsClientFile) || hasName(file, agentNames+" "+ciNames)
}

// isFixture tells whether a file is a test's input, which may be meant to have conflict markers.
func isFixture(file string) bool { return hasName(file, fixtureNames) }

func isTest(file string) bool { return hasName(file, testNames) }

// isRunBy tells whether a command line runs a file, by itself or through an interpreter.
func isRunBy(line, file string) bool {
	isOperator := func(r rune) bool { return strings.ContainsRune(";&|()", r) }

	for command := range strings.FieldsFuncSeq(line, isOperator) {
		for word := range strings.FieldsSeq(command) {
			if path.Clean(strings.Trim(word, `'"`)) == file {
				return true
			}

			isSetting := strings.HasPrefix(word, "-") || strings.Contains(word, "=")
			if !isSetting && !hasName(path.Base(word), interpreterNames) {
				break
			}
		}
	}
	return false
}

func isBuildFile(file string) bool { return hasName(file, buildNames) }

func hasName(file, patterns string) bool {
	names := strings.Split(strings.ToLower(file), "/")
	for pattern := range strings.FieldsSeq(patterns) {
		for _, name := range names {
			if matches, _ := path.Match(pattern, name); matches {
				return true
			}
		}
	}
	return false
}
