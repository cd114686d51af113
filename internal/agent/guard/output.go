package guard

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"agentgram/internal/agent/sandbox"
)

// readsOwnOutput tells whether a call reads a file in which the client saved a long result of this conversation.
// A result from before the guard came on does not count, since the model has seen only its start.
func readsOwnOutput(e event, c *Conversation) bool {
	tool := e.tool()
	path := e.input.text(tool.path)
	if (tool.kind != reads && !tool.readsFolder) || !filepath.IsAbs(path) || !isLiteral(path) {
		return false
	}

	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(c.Since) || path != filepath.Clean(path) {
		return false
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if err != nil {
		return false
	}

	for _, id := range []string{e.Conversation, c.ID} {
		for _, folder := range outputFolders(e, id) {
			resolved, err := sandbox.RealPath(folder)
			if err == nil && resolved == dir {
				return true
			}
		}
	}
	return false
}

// outputFolders are where a client saves the long results of a conversation, and what its background commands print.
func outputFolders(e event, id string) []string {
	if !filepath.IsAbs(e.Transcript) || strings.Contains(id, "/") {
		return nil
	}
	transcripts := filepath.Dir(e.Transcript)

	switch e.client {
	case Claude:
		folders := []string{filepath.Join(transcripts, id, "tool-results")}
		for _, tmp := range []string{os.Getenv("CLAUDE_CODE_TMPDIR"), os.TempDir(), "/tmp"} {
			user := "claude-" + strconv.Itoa(os.Getuid())
			folders = append(folders, filepath.Join("/", tmp, user, filepath.Base(transcripts), id, "tasks"))
		}
		return folders
	case Gemini:
		return []string{filepath.Join(transcripts, "..", "tool-outputs", "session-"+id)}
	}
	return nil
}
