package bridgetest

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// AgentpushKey is the bearer token that the stand-in for agentpush wants.
const AgentpushKey = "agentpush-key-1234"

// Agentpush is an agentpush MCP server. It blocks the address "blocked" and fails "failing".
type Agentpush struct {
	service
	events  []Object
	uploads map[string]Sent
	since   []*float64
}

type pushRequest struct {
	To struct {
		Channel string `json:"channel"`
		Address string `json:"address"`
	} `json:"to"`
	Content struct {
		Text  string `json:"text"`
		Media []struct {
			Type    string `json:"type"`
			ID      string `json:"providerMediaId"`
			Name    string `json:"filename"`
			MIME    string `json:"mimeType"`
			Caption string `json:"caption,omitempty"`
		} `json:"media,omitempty"`
	} `json:"content"`
}

type pollRequest struct {
	Source string   `json:"source"`
	Since  *float64 `json:"since,omitempty"`
}

func NewAgentpush(t testing.TB) *Agentpush {
	a := &Agentpush{uploads: map[string]Sent{}}
	server := a.server()
	options := &sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	tools := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options)
	a.start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+AgentpushKey {
			http.Error(w, "bad key", http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r)
	}))
	a.URL += "/mcp"
	return a
}

// server checks arguments against the schemas of the request types.
func (a *Agentpush) server() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "agentpush"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "send_message"}, a.send)
	sdk.AddTool(server, &sdk.Tool{Name: "upload_media"}, a.upload)
	sdk.AddTool(server, &sdk.Tool{Name: "poll_inbound"}, a.poll)
	return server
}

// send answers with text alone, as some servers do.
func (a *Agentpush) send(_ context.Context, _ *sdk.CallToolRequest, r pushRequest) (*sdk.CallToolResult, any, error) {
	text := string(JSON(a.deliver(r)))
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
}

func (a *Agentpush) upload(
	_ context.Context, _ *sdk.CallToolRequest, r map[string]string,
) (*sdk.CallToolResult, Object, error) {
	if r["channel"] != "whatsapp" || !slices.Contains([]string{"image", "video", "audio", "document"}, r["type"]) {
		return nil, nil, fmt.Errorf("%s does not implement upload_media for %s", r["channel"], r["type"])
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	id := fmt.Sprint("media", len(a.uploads))
	a.uploads[id] = Sent{Kind: r["type"], Name: r["filename"], Data: []byte(r["data"])}
	return nil, Object{"media_id": id}, nil
}

func (a *Agentpush) poll(
	_ context.Context, _ *sdk.CallToolRequest, r pollRequest,
) (*sdk.CallToolResult, Object, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.since = append(a.since, r.Since)

	events := []Object{}
	for _, event := range a.events {
		if r.Since == nil || float64(event["timestamp"].(int)) >= *r.Since {
			events = append(events, event)
		}
	}
	return nil, Object{"events": events}, nil
}

func (a *Agentpush) deliver(r pushRequest) Object {
	switch {
	case !slices.Contains([]string{"whatsapp", "sms", "mail", "telegram", "discord"}, r.To.Channel):
		return Object{"status": "failed", "error": "unknown channel"}
	case r.To.Address == "blocked":
		return Object{"status": "blocked", "blocked_reason": "session_expired", "suggestion": "Use a template."}
	case r.To.Address == "failing":
		return Object{"status": "failed", "error": "the carrier refused"}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	id := fmt.Sprint("push", len(a.sent))
	a.sent = append(a.sent, Sent{ID: id, Chat: r.To.Address, Text: r.Content.Text})
	for _, media := range r.Content.Media {
		file := a.uploads[media.ID]
		file.Chat = r.To.Address
		file.Text = media.Caption
		a.sent = append(a.sent, file)
	}
	return Object{"status": "sent", "message_id": id}
}

// Event is something that a contact wrote.
func Event(contact string, timestamp int, body string) Object {
	return Object{"contact_ref": contact, "timestamp": timestamp, "direction": "inbound", "body": body}
}

// Receive adds events for poll_inbound, all at once.
func (a *Agentpush) Receive(events ...Object) {
	a.locked(func() { a.events = append(a.events, events...) })
}

// Since lists the "since" of each poll, nil where there was none.
func (a *Agentpush) Since() (all []*float64) {
	a.locked(func() { all = slices.Clone(a.since) })
	return all
}
