package guard

import "strings"

// Client is an agent program whose hooks the guard understands.
type Client string

const (
	Claude Client = "claude"
	Codex  Client = "codex"
	Gemini Client = "gemini"
)

// ToolEvent is the name of the hook that a client runs before each tool.
func (c Client) ToolEvent() string {
	if c == Gemini {
		return "BeforeTool"
	}
	return "PreToolUse"
}

type kind int

const (
	unknown  kind = iota
	harmless      // plans, questions and the like, which touch nothing
	subagent
	skill
	shell
	reads
	writes
	searches
	patches
)

// tool is what one of a client's own tools does.
type tool struct {
	kind    kind
	path    string // the argument that names its file, folder or skill
	pattern string // the argument that holds a glob
}

func (c Client) tool(name string) tool {
	switch string(c) + " " + name {
	case "claude Bash", "claude Monitor", "codex Bash", "gemini run_shell_command":
		return tool{kind: shell}
	case "claude Read", "gemini read_file":
		return tool{kind: reads, path: "file_path"}
	case "codex view_image":
		return tool{kind: reads, path: "path"}
	case "gemini list_directory":
		return tool{kind: reads, path: "dir_path"}
	case "claude Write", "claude Edit", "claude MultiEdit", "gemini write_file", "gemini replace":
		return tool{kind: writes, path: "file_path"}
	case "claude NotebookEdit":
		return tool{kind: writes, path: "notebook_path"}
	case "codex apply_patch":
		return tool{kind: patches}
	case "claude Glob":
		return tool{kind: searches, path: "path", pattern: "pattern"}
	case "claude Grep":
		return tool{kind: searches, path: "path", pattern: "glob"}
	case "gemini glob":
		return tool{kind: searches, path: "dir_path", pattern: "pattern"}
	case "gemini grep_search":
		return tool{kind: searches, path: "dir_path", pattern: "include_pattern"}
	case "claude Skill":
		return tool{kind: skill, path: "skill"}
	case "gemini activate_skill":
		return tool{kind: skill, path: "name"}
	case "claude Agent", "claude Task", "gemini invoke_agent", "codex collaborationspawn_agent":
		return tool{kind: subagent}
	case "claude ToolSearch", "claude TodoWrite", "claude TaskCreate", "claude TaskGet", "claude TaskList", "claude TaskUpdate",
		"claude TaskOutput", "claude TaskStop", "claude AskUserQuestion", "claude EnterPlanMode", "claude ExitPlanMode", "claude StructuredOutput",
		"claude mcp__agentgram-bridge__message_owner", // text only, and only to the owner
		"codex update_plan", "codex request_user_input", "codex request_user_input_async", "codex clocksleep", "codex collaborationwait_agent",
		"codex collaborationlist_agents", "codex collaborationsend_message", "codex collaborationfollowup_task", "codex collaborationinterrupt_agent",
		"gemini write_todos", "gemini update_topic", "gemini complete_task", "gemini ask_user", "gemini enter_plan_mode",
		"gemini list_background_processes", "gemini read_background_output":
		return tool{kind: harmless}
	}
	return tool{}
}

// ServerName is what `agentgram connect` is called in a client's settings.
const ServerName = "agentgram"

// wireTool returns the wire's name for one of its tools, and "" for any other. Those names are
// plain letters, which tells them from the tools of a server whose name only starts like ours.
func (c Client) wireTool(name string) string {
	prefixes := []string{"mcp__" + ServerName + "__", "mcp__plugin_agentgram_" + ServerName + "__"}
	if c == Gemini {
		prefixes = []string{"mcp_" + ServerName + "_"}
	}
	for _, prefix := range prefixes {
		if tool, ours := strings.CutPrefix(name, prefix); ours && strings.Trim(tool, "abcdefghijklmnopqrstuvwxyz") == "" {
			return tool
		}
	}
	return ""
}
