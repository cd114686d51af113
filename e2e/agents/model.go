//go:build e2e

package agents

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// Object is a JSON object, such as a tool's arguments.
type Object = map[string]any

// Request is what a client sends for one step of the model.
type Request struct {
	Body   string // all of it: instructions, tools and history
	Prompt string // the text of the user's latest message
	Result string // the latest tool result, if one came after Prompt
	Steps  int    // how many of the model's steps have had results since Prompt
}

// Reply is the model's step: a call if Tool is set, and otherwise Text, which ends the turn.
type Reply struct {
	Text      string
	Tool      string
	Before    string // Claude only: what it writes before its call
	Namespace string // Codex only
	Arguments any    // for Codex, a string makes it a free-form call

	// With Status, the server refuses the request instead, and Text is its message.
	// Arguments are then more fields of the error.
	Status int
	Header http.Header
}

// StepTokens is what the model says that each of its steps has used.
const StepTokens = inputTokens + outputTokens

const (
	inputTokens  = 100
	outputTokens = 10
)

// Model speaks the streaming APIs of Anthropic, OpenAI and Google.
type Model struct{ URL string }

// NewModel serves a model that answers as script says. Requests that offer no tools, such as
// those for a conversation's title, do not reach script.
func NewModel(t testing.TB, script func(context.Context, Request) Reply) Model {
	serve := func(read func([]byte) Request, write func(stream, Reply)) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			var offer struct{ Tools []json.RawMessage }
			_ = json.Unmarshal(body, &offer)
			reply := Reply{Text: "ok"}
			if len(offer.Tools) > 0 || r.URL.Path == "/v1/responses" {
				request := read(body)
				request.Body = string(body)
				reply = script(r.Context(), request)
			}
			if reply.Status != 0 {
				refuse(w, reply)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			write(stream{w}, reply)
		}
	}
	routes := http.NewServeMux()
	routes.Handle("POST /v1/messages", serve(readAnthropic, writeAnthropic))
	routes.Handle("POST /v1/responses", serve(readOpenAI, writeOpenAI))
	routes.Handle("POST /v1beta/models/{call}", serve(readGoogle, writeGoogle))
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return Model{URL: server.URL}
}

// refuse sends an error that has the fields of all three APIs.
func refuse(w http.ResponseWriter, reply Reply) {
	maps.Copy(w.Header(), reply.Header)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Status)

	problem := Object{"code": reply.Status, "message": reply.Text}
	more, _ := reply.Arguments.(Object)
	maps.Copy(problem, more)
	fmt.Fprint(w, encode(Object{"type": "error", "error": problem}))
}

type stream struct{ io.Writer }

func (s stream) send(kind string, event Object) {
	if kind != "" {
		event["type"] = kind
		fmt.Fprintf(s, "event: %s\n", kind)
	}
	fmt.Fprintf(s, "data: %s\n\n", encode(event))
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// blocks is message content, which the APIs send as a string or as a list.
type blocks []struct {
	Type, Text string
	Content    blocks
}

func (b *blocks) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		text = fmt.Appendf(nil, `[{"type":"text","text":%s}]`, text)
	}
	type plain blocks
	return json.Unmarshal(text, (*plain)(b))
}

func (b blocks) text() string {
	var parts []string
	for _, block := range b {
		if block.Text != "" {
			parts = append(parts, block.Text)
		}
	}
	return strings.Join(parts, "\n")
}

func readAnthropic(body []byte) (request Request) {
	var sent struct {
		Messages []struct {
			Role    string
			Content blocks
		}
	}
	_ = json.Unmarshal(body, &sent)
	for _, message := range sent.Messages {
		if message.Role != "user" || len(message.Content) == 0 {
			continue
		}

		// A prompt that resumes a turn which was cut short shares a message with that turn's last result.
		first, last := message.Content[0], message.Content[len(message.Content)-1]
		hasPrompt := last.Type == "text" && !strings.HasPrefix(last.Text, "<system-reminder>")
		if first.Type == "tool_result" && !hasPrompt {
			request.Result = first.Content.text()
			request.Steps++
		} else {
			request = Request{Prompt: message.Content.text()}
		}
	}
	return request
}

func writeAnthropic(s stream, reply Reply) {
	block := Object{"type": "text", "text": ""}
	delta := Object{"type": "text_delta", "text": reply.Text}
	stop := "end_turn"
	if reply.Tool != "" {
		block = Object{"type": "tool_use", "id": "toolu_" + rand.Text(), "name": reply.Tool, "input": Object{}}
		delta = Object{"type": "input_json_delta", "partial_json": encode(reply.Arguments)}
		stop = "tool_use"
	}

	usage := Object{"input_tokens": inputTokens, "output_tokens": outputTokens}
	s.send("message_start", Object{"message": Object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": "scripted",
		"content": []any{}, "usage": usage,
	}})

	index := 0
	sendBlock := func(block, delta Object) {
		s.send("content_block_start", Object{"index": index, "content_block": block})
		s.send("content_block_delta", Object{"index": index, "delta": delta})
		s.send("content_block_stop", Object{"index": index})
		index++
	}
	if reply.Before != "" {
		sendBlock(Object{"type": "text", "text": ""}, Object{"type": "text_delta", "text": reply.Before})
	}
	sendBlock(block, delta)

	s.send("message_delta", Object{"delta": Object{"stop_reason": stop}, "usage": usage})
	s.send("message_stop", Object{})
}

func readOpenAI(body []byte) (request Request) {
	var sent struct {
		Input []struct {
			Role            string
			Content, Output blocks
		}
	}
	_ = json.Unmarshal(body, &sent)
	for _, item := range sent.Input {
		if item.Role == "user" {
			request = Request{Prompt: item.Content.text()}
		} else if item.Output != nil {
			request.Result = item.Output.text()
			request.Steps++
		}
	}
	return request
}

func writeOpenAI(s stream, reply Reply) {
	content := []Object{{"type": "output_text", "text": reply.Text}}
	item := Object{"type": "message", "role": "assistant", "content": content}
	if reply.Tool != "" {
		item = Object{"call_id": "call_" + rand.Text(), "name": reply.Tool}
		if input, freeForm := reply.Arguments.(string); freeForm {
			item["type"] = "custom_tool_call"
			item["input"] = input
		} else {
			item["type"] = "function_call"
			item["arguments"] = encode(reply.Arguments)
		}
		if reply.Namespace != "" {
			item["namespace"] = reply.Namespace
		}
	}
	response := Object{"id": "resp_" + rand.Text()}
	s.send("response.created", Object{"response": response})
	s.send("response.output_item.done", Object{"item": item})
	response["usage"] = Object{"input_tokens": inputTokens, "output_tokens": outputTokens, "total_tokens": StepTokens}
	s.send("response.completed", Object{"response": response})
}

func readGoogle(body []byte) (request Request) {
	var sent struct {
		Contents []struct {
			Role  string
			Parts []struct {
				Text             string
				FunctionResponse *struct {
					Response struct{ Output, Error string }
				}
			}
		}
	}
	_ = json.Unmarshal(body, &sent)
	for _, content := range sent.Contents {
		if content.Role != "user" || len(content.Parts) == 0 {
			continue
		}
		if answer := content.Parts[0].FunctionResponse; answer != nil {
			request.Result = answer.Response.Output + answer.Response.Error
			request.Steps++
		} else {
			request = Request{Prompt: content.Parts[len(content.Parts)-1].Text}
		}
	}
	return request
}

func writeGoogle(s stream, reply Reply) {
	part := Object{"text": reply.Text}
	if reply.Tool != "" {
		part = Object{"functionCall": Object{"name": reply.Tool, "args": reply.Arguments}}
	}
	content := Object{"role": "model", "parts": []Object{part}}
	usage := Object{
		"promptTokenCount": inputTokens, "candidatesTokenCount": outputTokens, "totalTokenCount": StepTokens,
	}
	s.send("", Object{"candidates": []Object{{"content": content, "finishReason": "STOP"}}, "usageMetadata": usage})
}
