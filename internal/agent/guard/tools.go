package guard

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
	kind        kind
	path        string // the argument that names its file, folder or skill
	pattern     string // the argument that holds a glob
	readsFolder bool   // it reads the files that it finds, and not only their names
}

func (c Client) tool(name string) tool {
	switch c {
	case Codex:
		return codexTool(name)
	case Gemini:
		return geminiTool(name)
	}
	return claudeTool(name)
}

func claudeTool(name string) tool {
	switch name {
	case "Bash", "Monitor":
		return tool{kind: shell}
	case "Read":
		return tool{kind: reads, path: "file_path"}
	case "Write", "Edit", "MultiEdit":
		return tool{kind: writes, path: "file_path"}
	case "NotebookEdit":
		return tool{kind: writes, path: "notebook_path"}
	case "Glob":
		return tool{kind: searches, path: "path", pattern: "pattern"}
	case "Grep":
		return tool{kind: searches, path: "path", pattern: "glob", readsFolder: true}
	case "Skill":
		return tool{kind: skill, path: "skill"}
	case "Agent", "Task":
		return tool{kind: subagent}
	case "ToolSearch", "TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop",
		"AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "StructuredOutput",
		"mcp__agentgram-bridge__message_owner": // It sends only text, and only to the owner.
		return tool{kind: harmless}
	}
	return tool{}
}

func codexTool(name string) tool {
	switch name {
	case "Bash":
		return tool{kind: shell}
	case "view_image":
		return tool{kind: reads, path: "path"}
	case "apply_patch":
		return tool{kind: patches}
	case "collaborationspawn_agent":
		return tool{kind: subagent}
	case "update_plan", "request_user_input", "request_user_input_async", "clocksleep",
		"collaborationwait_agent", "collaborationlist_agents", "collaborationsend_message",
		"collaborationfollowup_task", "collaborationinterrupt_agent":
		return tool{kind: harmless}
	}
	return tool{}
}

// GeminiFileTools is a pattern for the tools of Gemini CLI that take a path.
const GeminiFileTools = "^(read_file|list_directory|write_file|replace|glob|grep_search)$"

func geminiTool(name string) tool {
	switch name {
	case "run_shell_command":
		return tool{kind: shell}
	case "read_file":
		return tool{kind: reads, path: "file_path"}
	case "list_directory":
		return tool{kind: reads, path: "dir_path"}
	case "write_file", "replace":
		return tool{kind: writes, path: "file_path"}
	case "glob":
		return tool{kind: searches, path: "dir_path", pattern: "pattern"}
	case "grep_search":
		return tool{kind: searches, path: "dir_path", pattern: "include_pattern", readsFolder: true}
	case "activate_skill":
		return tool{kind: skill, path: "name"}
	case "invoke_agent":
		return tool{kind: subagent}
	case "write_todos", "update_topic", "complete_task", "ask_user", "enter_plan_mode",
		"list_background_processes", "read_background_output":
		return tool{kind: harmless}
	}
	return tool{}
}
