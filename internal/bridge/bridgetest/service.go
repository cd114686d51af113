// Package bridgetest has stand-ins for what lies around the bridge: chat providers that enforce
// their real limits, and an agent that speaks ACP in a process of its own.
package bridgetest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Object is a JSON object.
type Object = map[string]any

// With returns a copy of an object, with fields added or replaced.
func With(object Object, more ...Object) Object {
	merged := maps.Clone(object)
	for _, fields := range more {
		maps.Copy(merged, fields)
	}
	return merged
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(60 * time.Second); !condition(); time.Sleep(5 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// JSON encodes a value.
func JSON(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// Sent is a message that a provider accepted, as its reader would see it.
type Sent struct {
	ID, Chat, Thread, Text string
	// Styles lists the styled pieces as "bold:text", where the provider parses markup.
	Styles []string
	// Buttons maps labels to what a press sends.
	Buttons map[string]string
	// Kind, Name and Data describe a file; Album numbers the request that it came in.
	Kind, Name string
	Data       []byte
	Album      int
	// Edits counts the changes to the message, and Earlier holds its text before each.
	Edits   int
	Earlier []string
	Deleted bool
}

// Command is what the button with a label sends. It also finds a label that was numbered and shortened to fit.
func (s Sent) Command(label string) string {
	if command, shown := s.Buttons[label]; shown {
		return command
	}
	for shown, command := range s.Buttons {
		number, rest, _ := strings.Cut(shown, ". ")
		start, shortened := strings.CutSuffix(rest, "…")
		listed := strings.Contains(s.Text+"\n", "\n"+number+". "+label+"\n")
		listedElsewhere := !strings.Contains(s.Text, "\n"+number+". ")
		if rest == label || listed || (shortened && listedElsewhere && strings.HasPrefix(label, start)) {
			return command
		}
	}
	return ""
}

// service is what all the stand-ins share.
type service struct {
	URL string

	t      testing.TB
	mu     sync.Mutex
	sent   []Sent
	calls  map[string]int
	faults map[string][]http.HandlerFunc
}

func (s *service) start(t testing.TB, handler http.Handler) {
	s.t = t
	s.calls = map[string]int{}
	s.faults = map[string][]http.HandlerFunc{}

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		method := path.Base(r.URL.Path)
		serve := handler.ServeHTTP
		s.locked(func() {
			s.calls[method]++
			if faults := s.faults[method]; len(faults) > 0 {
				s.faults[method] = faults[1:]
				if faults[0] != nil {
					serve = faults[0]
				}
			}
		})
		serve(w, r)
	}))
	s.URL = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
}

func (s *service) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

// Fail has the next calls of a method answered by these handlers in turn. Nil lets one through.
func (s *service) Fail(method string, faults ...http.HandlerFunc) {
	s.locked(func() { s.faults[method] = faults })
}

// Calls counts the requests for a method, failed ones too.
func (s *service) Calls(method string) (n int) {
	s.locked(func() { n = s.calls[method] })
	return n
}

// Sent lists the messages so far, each as it is now.
func (s *service) Sent() (all []Sent) {
	s.locked(func() { all = slices.Clone(s.sent) })
	return all
}

// Containing lists the messages that hold some text.
func (s *service) Containing(text string) []Sent {
	return slices.DeleteFunc(s.Sent(), func(m Sent) bool { return !strings.Contains(m.Text, text) })
}

// Await waits for the first message that holds some text.
func (s *service) Await(text string) Sent { return s.AwaitNth(1, text) }

// AwaitNth waits until n messages hold some text, and returns the nth.
func (s *service) AwaitNth(n int, text string) Sent {
	s.t.Helper()
	Eventually(s.t, "a message with "+text, func() bool { return len(s.Containing(text)) >= n })
	return s.Containing(text)[n-1]
}

// Current returns a message as it is now, after any edits.
func (s *service) Current(sent Sent) (now Sent) {
	s.locked(func() { now = *s.find(sent.Chat, sent.ID) })
	return now
}

// AwaitNoButtons waits until a message has lost its buttons, and returns it.
func (s *service) AwaitNoButtons(sent Sent) Sent {
	s.t.Helper()
	Eventually(s.t, "the buttons to go from "+sent.Text, func() bool { return len(s.Current(sent).Buttons) == 0 })
	return s.Current(sent)
}

// Delete is a person deleting one of the bot's messages.
func (s *service) Delete(sent Sent) { s.locked(func() { s.find(sent.Chat, sent.ID).Deleted = true }) }

func (s *service) find(chat, id string) *Sent {
	for i, sent := range s.sent {
		if sent.Chat == chat && sent.ID == id {
			return &s.sent[i]
		}
	}
	return nil
}

func (s *Sent) replace(edited Sent) {
	s.Earlier = append(slices.Clone(s.Earlier), s.Text)
	s.Edits++
	s.Text = edited.Text
	s.Styles = edited.Styles
	s.Buttons = edited.Buttons
}

// AwaitFile waits for the first file with a name.
func (s *service) AwaitFile(name string) Sent {
	s.t.Helper()
	hasName := func(m Sent) bool { return m.Name == name }
	Eventually(s.t, "the file "+name, func() bool { return slices.ContainsFunc(s.Sent(), hasName) })

	all := s.Sent()
	return all[slices.IndexFunc(all, hasName)]
}

// Answer is a fault that gives a fixed response.
func Answer(status int, body any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { write(w, status, body) }
}

// Hangup is a fault that drops the connection.
func Hangup(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	panic(http.ErrAbortHandler)
}

func write(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(JSON(body))
}

// params reads a request's fields from JSON or a form. Whatever is no string stays JSON.
func params(r *http.Request) map[string]string {
	fields := map[string]string{}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		var raw map[string]json.RawMessage
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &raw)
		for name, value := range raw {
			text := string(value)
			_ = json.Unmarshal(value, &text)
			fields[name] = text
		}
		return fields
	}
	_ = r.ParseMultipartForm(128 << 20)
	for name := range r.Form {
		fields[name] = r.Form.Get(name)
	}
	return fields
}

func upload(r *http.Request, field string) (name string, data []byte) {
	file, header, err := r.FormFile(field)
	if err != nil {
		return "", nil
	}
	defer file.Close()
	data, _ = io.ReadAll(file)
	return header.Filename, data
}
