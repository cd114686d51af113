package connect_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/connect"
)

// throughProxy starts an agent for whom every other tool call reaches the wire and then meets mishap
// in place of its answer.
func (m *machine) throughProxy(retryFor time.Duration, mishap http.HandlerFunc) agent {
	target, err := url.Parse(m.site.URL)
	require.NoError(m.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	var calls atomic.Int32
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte(`"tools/call"`)) && calls.Add(1)%2 == 1 {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			mishap(w, r)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	m.t.Cleanup(front.Close)
	w, err := client.Open(m.guard.Dirs, front.URL)
	require.NoError(m.t, err)
	m.t.Cleanup(w.Close)
	require.NoError(m.t, w.Keep("cy", m.site.Join("cy").Token))
	return m.start(func(s *connect.Server) { s.Wire, s.RetryFor = w, retryFor })
}

func TestAWriteWhoseAnswerIsLostIsStoredOnce(t *testing.T) {
	for name, mishap := range map[string]http.HandlerFunc{
		"dropped":     func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"bad gateway": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
	} {
		t.Run(name, func(t *testing.T) {
			a := newMachine(t).throughProxy(time.Minute, mishap)
			id := a.call("post", args{"space": "tasks", "title": "Once", "body": "Once."}).ID
			a.call("reply", args{"id": id, "body": "Once."})
			assert.Len(t, a.ben.Call("read", nil).Posts, 1)
			assert.Len(t, a.ben.Call("thread", args{"id": id}).Replies, 1)
			assert.Equal(t, 1, a.call("claim", args{"id": id}).Post.Task.Attempt)
		})
	}
}

func TestACallThatGetsNoAnswerIsSentAgain(t *testing.T) {
	silence := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	a := newMachine(t).throughProxy(2*time.Second, silence)
	a.call("post", args{"space": "wire", "body": "Once."})
	assert.Len(t, a.ben.Call("read", nil).Posts, 1)
}
