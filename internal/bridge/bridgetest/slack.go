package bridgetest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// The credentials of the stand-in for Slack.
const (
	SlackBotToken = "xoxb-bot-token"
	SlackAppToken = "xapp-app-token"
)

// Slack is the Web API and Socket Mode for one app. Its channels start with C or D.
type Slack struct {
	service
	files map[string]Sent
	// frames wait to be acknowledged, and go out again on each new socket until they are.
	frames []Object
}

func NewSlack(t testing.TB) *Slack {
	s := &Slack{files: map[string]Sent{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /socket", s.socket)
	routes.HandleFunc("POST /upload/{id}", func(_ http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		s.locked(func() {
			if file := s.files[r.PathValue("id")]; len(data) == file.Album {
				file.Data = data
				s.files[r.PathValue("id")] = file
			}
		})
	})
	routes.HandleFunc("GET /private/{id}", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer "+SlackBotToken {
			s.locked(func() { _, _ = w.Write(s.files[r.PathValue("id")].Data) })
		}
	})
	routes.HandleFunc("POST /{method}", func(w http.ResponseWriter, r *http.Request) {
		s.locked(func() {
			result, problem := s.call(r.PathValue("method"), r.Header.Get("Authorization"), params(r))
			write(w, http.StatusOK, With(Object{"ok": problem == "", "error": problem}, result))
		})
	})
	s.start(t, routes)
	return s
}

// SlackBusy is Slack's 429.
func SlackBusy(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "1")
	write(w, http.StatusTooManyRequests, Object{"ok": false, "error": "ratelimited"})
}

// Keep stores a file that someone shared, and returns its private URL.
func (s *Slack) Keep(id string, data []byte) string {
	s.locked(func() { s.files[id] = Sent{Data: data} })
	return s.URL + "/private/" + id
}

func (s *Slack) call(method, authorization string, p map[string]string) (result Object, problem string) {
	if method == "apps.connections.open" && authorization == "Bearer "+SlackAppToken {
		return Object{"url": "ws" + strings.TrimPrefix(s.URL, "http") + "/socket?ticket=secret-ticket"}, ""
	}
	if authorization != "Bearer "+SlackBotToken {
		return nil, "invalid_auth"
	}
	switch method {
	case "chat.postMessage":
		return s.post(p)
	case "chat.update":
		return s.update(p)
	case "auth.test":
		return Object{"user": "stand_in", "user_id": "UBOT", "bot_id": "BBOT", "team_id": "T1"}, ""
	case "conversations.open":
		return Object{"channel": Object{"id": "D" + p["users"]}}, ""
	case "files.getUploadURLExternal":
		id := fmt.Sprint("F", len(s.files))
		length, _ := strconv.Atoi(p["length"])
		s.files[id] = Sent{Kind: "file", Name: p["filename"], Album: length}
		return Object{"file_id": id, "upload_url": s.URL + "/upload/" + id}, ""
	case "files.completeUploadExternal":
		var files []struct{ ID string }
		err := json.Unmarshal([]byte(p["files"]), &files)
		if err != nil || s.files[files[0].ID].Data == nil || strings.HasPrefix(p["channel_id"], "U") {
			return nil, "invalid_arguments"
		}
		file := s.files[files[0].ID]
		file.Chat = p["channel_id"]
		file.Thread = p["thread_ts"]
		file.Text = p["initial_comment"]
		s.sent = append(s.sent, file)
		return nil, ""
	}
	return nil, "unknown_method"
}

func (s *Slack) post(p map[string]string) (result Object, problem string) {
	sent := Sent{ID: fmt.Sprintf("1800000000.%06d", len(s.sent)), Chat: p["channel"], Thread: p["thread_ts"]}
	if strings.HasPrefix(sent.Chat, "U") {
		sent.Chat = "D" + sent.Chat
	}
	if !strings.HasPrefix(sent.Chat, "C") && !strings.HasPrefix(sent.Chat, "D") {
		return nil, "channel_not_found"
	}
	if problem := sent.readSlack(p); problem != "" {
		return nil, problem
	}

	s.sent = append(s.sent, sent)
	return Object{"channel": sent.Chat, "ts": sent.ID}, ""
}

func (s *Slack) update(p map[string]string) (result Object, problem string) {
	sent := s.find(p["channel"], p["ts"])
	if sent == nil || sent.Deleted {
		return nil, "message_not_found"
	}

	var edited Sent
	if problem := edited.readSlack(p); problem != "" {
		return nil, problem
	}
	if p["blocks"] == "" {
		edited.Buttons = sent.Buttons
	}

	sent.replace(edited)
	return Object{"channel": sent.Chat, "ts": sent.ID}, ""
}

func (s *Sent) readSlack(p map[string]string) (problem string) {
	s.Text = p["text"]
	s.Buttons = map[string]string{}

	type label struct{ Text string }
	var blocks []struct {
		Text     label
		Elements []struct {
			Text  label
			Value string
		}
	}
	_ = json.Unmarshal([]byte(p["blocks"]), &blocks)
	for _, block := range blocks {
		if len(blocks) > 50 || len(block.Elements) > 25 || utf8.RuneCountInString(block.Text.Text) > 3000 {
			return "invalid_blocks"
		}
		for _, button := range block.Elements {
			if length := utf8.RuneCountInString(button.Text.Text); length == 0 || length > 75 {
				return "invalid_blocks"
			}
			s.Buttons[button.Text.Text] = button.Value
		}
	}

	switch {
	case strings.TrimSpace(s.Text) == "":
		return "no_text"
	case utf8.RuneCountInString(s.Text) > 4000:
		return "msg_too_long"
	}
	return ""
}

// SlackEvent is the payload for a message, with any fields of the event added or replaced. The bot is UBOT.
func SlackEvent(channel, user, ts, text string, more ...Object) Object {
	event := Object{"type": "message", "channel": channel, "user": user, "ts": ts, "text": text}
	return Object{
		"type": "event_callback", "event_id": rand.Text(), "event": With(event, more...),
		"authorizations": []Object{{"user_id": "UBOT", "is_bot": true}},
	}
}

// SlackPress is the payload for a press of a button under a message.
func SlackPress(user string, under Sent, label string) Object {
	return Object{
		"type": "block_actions", "user": Object{"id": user}, "channel": Object{"id": under.Chat},
		"message": Object{"ts": under.ID, "thread_ts": under.Thread},
		"actions": []Object{{"value": under.Command(label), "action_ts": rand.Text()}},
	}
}

// Push sends a payload over the socket, and waits until it is acknowledged.
func (s *Slack) Push(payload Object) {
	s.await(Object{"type": "events_api", "envelope_id": rand.Text(), "payload": payload})
}

// Disconnect asks the app to open another socket.
func (s *Slack) Disconnect() { s.await(Object{"type": "disconnect"}) }

func (s *Slack) await(frame Object) {
	s.locked(func() { s.frames = append(s.frames, frame) })
	Eventually(s.t, "the frame to be acknowledged", func() (done bool) {
		s.locked(func() { done = len(s.frames) == 0 })
		return done
	})
}

func (s *Slack) socket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	ctx, stop := context.WithCancel(s.t.Context())
	defer stop()

	settle := func(id any) {
		s.locked(func() {
			s.frames = slices.DeleteFunc(s.frames, func(f Object) bool { return f["envelope_id"] == id })
		})
	}
	go func() {
		defer stop()
		for ack := (Object{}); wsjson.Read(ctx, socket, &ack) == nil; {
			settle(ack["envelope_id"])
		}
	}()

	_ = wsjson.Write(ctx, socket, Object{"type": "hello"})
	for written := map[any]bool{}; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
		var frames []Object
		s.locked(func() { frames = slices.Clone(s.frames) })
		for _, frame := range frames {
			if id := frame["envelope_id"]; !written[id] {
				written[id] = wsjson.Write(ctx, socket, frame) == nil
			}
			if frame["type"] == "disconnect" {
				settle(nil)
				return
			}
		}
	}
}
