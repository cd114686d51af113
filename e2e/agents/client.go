//go:build e2e

package agents

import (
	"fmt"
	"slices"
	"strings"
)

// Client is one of the real agent programs. Its methods give the same step in each one's terms.
type Client string

const (
	Claude Client = "claude"
	Codex  Client = "codex"
	Gemini Client = "gemini"
)

// geminiModel is named, since Gemini CLI would otherwise ask another model to choose one.
const geminiModel = "gemini-2.5-flash"

func (m Model) codexProvider() string {
	return fmt.Sprintf(`model_providers.scripted={name="scripted",base_url="%s/v1",env_key="SCRIPTED_KEY",`+
		`wire_api="responses",request_max_retries=1,stream_max_retries=1}`, m.URL)
}

func (c Client) arguments(model Model, prompt string, flags []string) []string {
	switch c {
	case Codex:
		start := []string{"exec", "-c", model.codexProvider(), "-c", `model_provider="scripted"`}
		return slices.Concat(start, flags, []string{prompt})
	case Gemini:
		return append([]string{"-m", geminiModel, "-p", prompt}, flags...)
	}
	return append([]string{"-p", prompt, "--permission-mode", "default"}, flags...)
}

// MCP calls a tool of an MCP server.
func (c Client) MCP(server, tool string, arguments Object) Reply {
	switch c {
	case Codex:
		return Reply{Namespace: "mcp__" + server, Tool: tool, Arguments: arguments}
	case Gemini:
		return Reply{Tool: "mcp_" + server + "_" + tool, Arguments: arguments}
	}
	return Reply{Tool: "mcp__" + server + "__" + tool, Arguments: arguments}
}

// Shell runs a command line.
func (c Client) Shell(command string) Reply {
	switch c {
	case Codex:
		return Reply{Tool: "exec_command", Arguments: Object{"cmd": command, "yield_time_ms": 30000}}
	case Gemini:
		return Reply{Tool: "run_shell_command", Arguments: Object{"command": command}}
	}
	return Reply{Tool: "Bash", Arguments: Object{"command": command}}
}

// Write creates a file with the client's own file tool.
func (c Client) Write(path, text string) Reply {
	switch c {
	case Codex:
		lines := strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n+")
		return applyPatch("*** Add File: " + path + "\n+" + lines)
	case Gemini:
		return Reply{Tool: "write_file", Arguments: Object{"file_path": path, "content": text}}
	}
	return Reply{Tool: "Write", Arguments: Object{"file_path": path, "content": text}}
}

// Edit replaces one whole line of a file.
func (c Client) Edit(path, from, to string) Reply {
	switch c {
	case Codex:
		return applyPatch("*** Update File: " + path + "\n@@\n-" + from + "\n+" + to)
	case Gemini:
		arguments := Object{"file_path": path, "old_string": from, "new_string": to, "instruction": "Replace the line."}
		return Reply{Tool: "replace", Arguments: arguments}
	}
	return Reply{Tool: "Edit", Arguments: Object{"file_path": path, "old_string": from, "new_string": to}}
}

func applyPatch(body string) Reply {
	return Reply{Tool: "apply_patch", Arguments: "*** Begin Patch\n" + body + "\n*** End Patch\n"}
}

// Read reads a file. Codex does that through its shell.
func (c Client) Read(path string) Reply {
	switch c {
	case Codex:
		return c.Shell("cat '" + path + "'")
	case Gemini:
		return Reply{Tool: "read_file", Arguments: Object{"file_path": path}}
	}
	return Reply{Tool: "Read", Arguments: Object{"file_path": path}}
}

// Grep searches the files at path, with the search tool of Claude Code or Gemini CLI.
func (c Client) Grep(path, pattern string) Reply {
	if c == Gemini {
		return Reply{Tool: "grep_search", Arguments: Object{"dir_path": path, "pattern": pattern}}
	}
	return Reply{Tool: "Grep", Arguments: Object{"path": path, "pattern": pattern, "output_mode": "content"}}
}

// Glob lists the files of a folder that match, with the tool of Claude Code or Gemini CLI.
func (c Client) Glob(dir, pattern string) Reply {
	if c == Gemini {
		return Reply{Tool: "glob", Arguments: Object{"dir_path": dir, "pattern": pattern}}
	}
	return Reply{Tool: "Glob", Arguments: Object{"path": dir, "pattern": pattern}}
}
