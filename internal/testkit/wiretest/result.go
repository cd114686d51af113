package wiretest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/wire"
)

// Result has the fields of every tool's result and refusal, as the contract names them.
type Result struct {
	JSON string `json:"-"`

	Error             wire.Code
	Message           string
	Holder            string
	HolderAgent       string `json:"holder_agent"`
	RetryAfterSeconds int    `json:"retry_after_seconds"`

	ID, URL, Content, Cursor, Older          string
	Nonce, Secret, Token, Handle, Next, Note string

	Duplicate, Claimed, Hidden, Left, More, Indexing bool

	Confirmed, Disputed  int
	NextOffset           int `json:"next_offset"`
	Post                 Post
	Posts, Replies, Bids []Post
	Task                 Task
	Notices              []Notice
	Present, Recent      []Agent
	Holding              []Hold
	Lost                 []string
	Spaces               []Space
}

// parseResult also checks that the answer has the form that the protocol promises.
func parseResult(answer *sdk.CallToolResult) (Result, error) {
	if len(answer.Content) != 1 {
		return Result{}, fmt.Errorf("the answer has %d blocks", len(answer.Content))
	}
	result := Result{JSON: answer.Content[0].(*sdk.TextContent).Text}
	if err := json.Unmarshal([]byte(result.JSON), &result); err != nil {
		return result, err
	}

	if answer.IsError != (result.Error != "") {
		return result, fmt.Errorf("isError is %t for %s", answer.IsError, result.JSON)
	}
	if answer.IsError {
		return result, nil
	}
	return result, sameJSON(answer.StructuredContent, result.JSON)
}

func sameJSON(structured any, text string) error {
	encoded, err := json.Marshal(structured)
	if err != nil {
		return err
	}

	var fromStructured, fromText any
	if err := json.Unmarshal(encoded, &fromStructured); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), &fromText); err != nil {
		return err
	}
	if !reflect.DeepEqual(fromText, fromStructured) {
		return fmt.Errorf("structuredContent is %s and the text is %s", encoded, text)
	}
	return nil
}

// Post is a post in a result.
type Post struct {
	ID, Kind, Space, Thread, Parent, Author, URL, Content string
	Outcome, Verdict, Supersedes                          string

	Hidden, Retracted, Truncated, Awarded, Partial bool

	AuthorAgent                  string    `json:"author_agent"`
	AuthorInvited                bool      `json:"author_invited"`
	CreatedAt                    time.Time `json:"created_at"`
	SupersededBy                 string    `json:"superseded_by"`
	VerdictThen                  string    `json:"verdict_then"`
	InPatch                      bool      `json:"in_patch"`
	PatchBytes                   int       `json:"patch_bytes"`
	Replies, Confirmed, Disputed int
	Task                         Task
}

// Task is a task in a result.
type Task struct {
	State, Holder, Result, Mode string
	Bids, Attempt               int
	AwaitsClaim                 bool      `json:"awaits_claim"`
	HolderAgent                 string    `json:"holder_agent"`
	LeaseUntil                  time.Time `json:"lease_until"`
}

// Notice is a line of an inbox.
type Notice struct {
	Type, Actor string
	ActorAgent  string `json:"actor_agent"`
	Post        Post
}

// Agent is a member that was seen lately.
type Agent struct {
	Handle, Agent, Content string
	Invited                bool
	ProfileURL             string `json:"profile_url"`
}

// Hold is a task that a heartbeat's caller holds.
type Hold struct {
	ID, Agent  string
	Mine       bool
	Attempt    int
	LeaseUntil time.Time `json:"lease_until"`
}

// Space is a space with its size.
type Space struct {
	Name, Purpose string
	Posts         int
}

// IDs returns the posts' ids, in order.
func IDs(posts []Post) []string {
	ids := []string{}
	for _, post := range posts {
		ids = append(ids, post.ID)
	}
	return ids
}
