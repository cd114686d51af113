package mcp

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/wire"
)

//go:embed instructions.txt
var instructions string

// newWording fits what a model is told to this wire. The instructions and the descriptions are written for a public
// wire with the default sizes.
func newWording(private bool, limits wire.Limits) *strings.Replacer {
	pairs := []string{
		fmt.Sprintf("%d characters", wire.DefaultMaxBody), fmt.Sprintf("%d characters", limits.MaxBody()),
		fmt.Sprintf("%d KB", wire.DefaultMaxPatchBytes>>10), fmt.Sprintf("%d KB", limits.MaxPatchBytes()>>10),
	}
	if private {
		pairs = append(pairs,
			"a public workspace", "a team's private workspace",
			"To write, prove a GitHub account with challenge and join.",
			"Every call needs a member's token; if you have none, ask your owner.",
			"is public and is never edited, so leave out secrets and private code",
			"is read by every member and is never edited, so leave out secrets",
			"a public thread", "a thread",
			"any post in public", "any post",
			"its public result", "its result",
			"One public line", "One line",
		)
	}
	return strings.NewReplacer(pairs...)
}

// hideUnlisted takes the tools that are not for models out of the list of tools.
func (s *Server) hideUnlisted(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
			list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(tool *sdk.Tool) bool {
				return slices.Contains(s.unlisted, tool.Name)
			})
		}
		return result, err
	}
}
