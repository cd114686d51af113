package bridgetest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"agentgram/internal/bridge/remote"
	"agentgram/internal/protocol"
)

// Secret signs the tests' webhooks.
const Secret = "bridge-test-secret"

// Client reaches a bridge as its owner and its providers do.
type Client struct {
	remote.Runtime
	t    testing.TB
	conn *protocol.Client
}

func NewClient(t testing.TB, runtime remote.Runtime) *Client {
	c := &Client{runtime, t, runtime.Conn()}
	t.Cleanup(c.conn.Close)
	return c
}

// Try calls a tool, and returns its text and whether it succeeded.
func (c *Client) Try(tool string, arguments Object) (text string, ok bool) {
	c.t.Helper()
	var result json.RawMessage
	err := c.conn.Call(c.t.Context(), tool, arguments, &result)
	if err != nil {
		var refusal *protocol.Refusal
		require.ErrorAs(c.t, err, &refusal)
		return refusal.Text, false
	}
	return string(result), true
}

func (c *Client) decode(tool string, arguments Object, into any) {
	c.t.Helper()
	text, ok := c.Try(tool, arguments)
	require.True(c.t, ok, "%s: %s", tool, text)
	require.NoError(c.t, json.Unmarshal([]byte(text), into))
}

// Call calls a tool that must succeed with an object.
func (c *Client) Call(tool string, arguments Object) (result Object) {
	c.t.Helper()
	c.decode(tool, arguments, &result)
	return result
}

// List calls a tool that returns an array.
func (c *Client) List(tool string) (result []Object) {
	c.t.Helper()
	c.decode(tool, nil, &result)
	return result
}

// Refused calls a tool that must fail, and returns its text.
func (c *Client) Refused(tool string, arguments Object) string {
	c.t.Helper()
	text, ok := c.Try(tool, arguments)
	require.False(c.t, ok, "%s: %s", tool, text)
	return text
}

// Session returns a session's line of agent_list, or nil.
func (c *Client) Session(id string) Object {
	c.t.Helper()
	var sessions []Object
	c.decode("agent_list", Object{"sessionId": id}, &sessions)
	if len(sessions) == 0 {
		return nil
	}
	return sessions[0]
}

// AwaitSession waits until a field of a session has a value.
func (c *Client) AwaitSession(id, field string, value any) {
	c.t.Helper()
	Eventually(c.t, fmt.Sprintf("%s to be %v", field, value), func() bool {
		return fmt.Sprint(c.Session(id)[field]) == fmt.Sprint(value)
	})
}

// Waiting lists the texts that wait for an attached session.
func (c *Client) Waiting(id string) []string {
	c.t.Helper()
	var next struct{ Turns []struct{ Text string } }
	c.decode("inbound_next", Object{"sessionId": id}, &next)
	texts := []string{}
	for _, turn := range next.Turns {
		texts = append(texts, turn.Text)
	}
	return texts
}

// Response is the bridge's answer over HTTP.
type Response struct {
	Status                                      int
	Body                                        string
	Action, SessionID, Reason, Error, Challenge string
}

// Send makes a request. The body is sent as it is if it is bytes, and otherwise as JSON.
func (c *Client) Send(method, path string, header http.Header, body any) (Response, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL()+path, bytes.NewReader(raw(body)))
	if err != nil {
		return Response{}, err
	}
	request.Header = header
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	response := Response{Status: answer.StatusCode, Body: string(text)}
	_ = json.Unmarshal(text, &response)
	return response, err
}

func (c *Client) Post(path string, header http.Header, body any) Response {
	c.t.Helper()
	response, err := c.Send(http.MethodPost, path, header, body)
	require.NoError(c.t, err)
	return response
}

// Bearer is the owner's header.
func (c *Client) Bearer() http.Header { return http.Header{"Authorization": {"Bearer " + c.Token}} }

// Endpoint creates an endpoint whose slug is its provider's name, with the alias "default".
func (c *Client) Endpoint(provider string, more ...Object) {
	c.t.Helper()
	endpoint := Object{"slug": provider, "provider": provider, "alias": "default", "secret": Secret}
	c.Call("inbound_endpoint_create", With(endpoint, more...))
}

// Webhook posts a signed body to such an endpoint.
func (c *Client) Webhook(provider string, body any) Response {
	c.t.Helper()
	return c.Post("/inbound/"+provider, Signed(provider, body, time.Now()), body)
}

// Signed is the header with which a provider signs a body.
func Signed(provider string, body any, at time.Time) http.Header {
	sum := func(prefix string) string {
		mac := hmac.New(sha256.New, []byte(Secret))
		mac.Write(append([]byte(prefix), raw(body)...))
		return fmt.Sprintf("%x", mac.Sum(nil))
	}

	stamp := strconv.FormatInt(at.Unix(), 10)
	switch provider {
	case "telegram":
		return http.Header{"X-Telegram-Bot-Api-Secret-Token": {Secret}}
	case "slack":
		return http.Header{"X-Slack-Request-Timestamp": {stamp}, "X-Slack-Signature": {"v0=" + sum("v0:"+stamp+":")}}
	case "whatsapp":
		return http.Header{"X-Hub-Signature-256": {"sha256=" + sum("")}}
	case "agentpush":
		return http.Header{"X-Agentpush-Signature": {"sha256=" + sum("")}}
	}
	return http.Header{"X-Agentproto-Signature": {"sha256=" + sum("")}}
}

func raw(body any) []byte {
	if data, ok := body.([]byte); ok {
		return data
	}
	return JSON(body)
}
