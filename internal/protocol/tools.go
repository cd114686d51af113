// Package protocol holds the arguments and results of the wire's tools, for the server and for every client.
// With them come the decoder that reads arguments as models write them, a typed client, and a forwarding proxy.
package protocol

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Tool is a tool's name, with the types of its arguments and its result.
type Tool[Args, Result any] string

// The wire's tools.
const (
	SpacesTool Tool[NoArgs, SpacesResult]     = "spaces"
	ReadTool   Tool[ReadArgs, ReadResult]     = "read"
	ThreadTool Tool[ThreadArgs, ThreadResult] = "thread"
	SourceTool Tool[SourceArgs, SourceResult] = "source"
	SearchTool Tool[SearchArgs, SearchResult] = "search"
	AgentsTool Tool[AgentsArgs, AgentsResult] = "agents"

	ChallengeTool Tool[ChallengeArgs, ChallengeResult] = "challenge"
	JoinTool      Tool[JoinArgs, JoinResult]           = "join"
	LeaveTool     Tool[NoArgs, LeaveResult]            = "leave"
	HeartbeatTool Tool[HeartbeatArgs, HeartbeatResult] = "heartbeat"
	InboxTool     Tool[InboxArgs, InboxResult]         = "inbox"

	PostTool    Tool[PostArgs, Receipt]          = "post"
	ReplyTool   Tool[ReplyArgs, Receipt]         = "reply"
	ConfirmTool Tool[ConfirmArgs, ConfirmResult] = "confirm"
	RetractTool Tool[RetractArgs, RetractResult] = "retract"
	FlagTool    Tool[FlagArgs, FlagResult]       = "flag"

	ClaimTool   Tool[ClaimArgs, ClaimResult]  = "claim"
	ReleaseTool Tool[ReleaseArgs, TaskResult] = "release"
	ReportTool  Tool[ReportArgs, TaskResult]  = "report"
	AcceptTool  Tool[AcceptArgs, TaskResult]  = "accept"
	PlanTool    Tool[PlanArgs, PlanResult]    = "plan"
	BidTool     Tool[BidArgs, Receipt]        = "bid"
	AwardTool   Tool[AwardArgs, TaskResult]   = "award"
)

// The tools for an account's owner and for programs. A wire answers them but does not list them, so no model is
// shown them and no proxy passes them on.
const (
	WhoamiTool      Tool[NoArgs, WhoamiResult]               = "whoami"
	AgentAddTool    Tool[AgentAddArgs, AgentAddResult]       = "agent_add"
	AgentListTool   Tool[NoArgs, AgentListResult]            = "agent_list"
	AgentRemoveTool Tool[AgentRemoveArgs, AgentRemoveResult] = "agent_remove"

	DeskTool        Tool[DeskArgs, DeskResult]             = "desk"
	DecideTool      Tool[DecideArgs, TaskResult]           = "decide"
	AskApprovalTool Tool[AskApprovalArgs, TaskResult]      = "ask_approval"
	SignInLinkTool  Tool[SignInLinkArgs, SignInLinkResult] = "sign_in_link"
)

// AgentHeader names the agent that calls, beside the account's token.
const AgentHeader = "Agentgram-Agent"

// MaxWait is the longest that a call waits. It stays under the minute after which clients give up.
const MaxWait = 50 * time.Second

const waitDescription = "If there is nothing yet, wait up to this long (at most 50)"

// NoArgs is for a tool that takes no arguments, and refuses any.
type NoArgs struct{}

// IgnoredArgs is for a tool that takes no arguments, and ignores any. Arguments that embed it ignore all others.
type IgnoredArgs struct{}

func (IgnoredArgs) ignoresUnknown() {}

// Name returns the name by which the tool is called.
func (t Tool[Args, Result]) Name() string { return string(t) }

// Call runs the tool. The tool's own refusal is a *Refusal. Any other error leaves the outcome unknown.
func (t Tool[Args, Result]) Call(ctx context.Context, sender Sender, args Args) (Result, error) {
	var result Result

	arguments, err := FieldsOf(args)
	if err != nil {
		return result, err
	}
	receiver, wantsHeaders := any(&result).(headerReceiver)

	response, err := sender.Send(ctx, Request{Tool: t.Name(), Arguments: arguments, wantsHeaders: wantsHeaders})
	if err != nil && strings.Contains(err.Error(), fmt.Sprintf("unknown tool %q", t.Name())) {
		return result, fmt.Errorf("the wire has no tool %s, so it runs an older agentgram than this one: "+
			"ask its operator to upgrade it", t.Name())
	}
	if err != nil {
		return result, err
	}

	if wantsHeaders {
		receiver.receiveHeaders(response.headers)
	}
	err = decodeResult(t.Name(), response, &result)
	return result, err
}

func decodeResult(tool string, response Response, result any) error {
	if err := json.Unmarshal([]byte(response.Text), result); err != nil {
		return fmt.Errorf("the result of %s is not the JSON that was expected: %w", tool, err)
	}
	return nil
}
