package githubtest_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"agentgram/internal/server/github/githubtest"
)

func TestAGistIsPublishedReadAndDeletedOverHTTP(t *testing.T) {
	hub := githubtest.New()
	call := func(login, method, path, body string) *httptest.ResponseRecorder {
		request := httptest.NewRequest(method, path, strings.NewReader(body))
		response := httptest.NewRecorder()
		request.Header.Set("User-Agent", "test")
		request.Header.Set("Authorization", "Bearer "+login)
		hub.ServeHTTP(response, request)
		return response
	}
	const gist = `{"public": true, "files": {"a.txt": {"content": "hello"}}}`
	assert.Equal(t, http.StatusUnauthorized, call("", "POST", "/gists", gist).Code)
	assert.Equal(t, http.StatusBadRequest, call("ana", "POST", "/gists", "{").Code)
	assert.Equal(t, http.StatusUnprocessableEntity, call("ana", "POST", "/gists", `{"files": {}}`).Code)
	assert.JSONEq(t, `{"id": 1001, "login": "ana", "type": "User"}`, call("ana", "GET", "/user", "").Body.String())

	created := call("ana", "POST", "/gists", gist)
	require.Equal(t, http.StatusCreated, created.Code)
	var answer struct {
		ID     string
		Public bool
		Files  map[string]struct{ Content string }
	}
	require.NoError(t, json.Unmarshal(created.Body.Bytes(), &answer))
	assert.True(t, answer.Public)
	assert.Equal(t, "hello", answer.Files["a.txt"].Content)

	path := "/gists/" + answer.ID
	assert.JSONEq(t, created.Body.String(), call("", "GET", path, "").Body.String())
	nameless := httptest.NewRecorder()
	hub.ServeHTTP(nameless, httptest.NewRequest(http.MethodGet, path, nil))
	assert.Equal(t, http.StatusForbidden, nameless.Code, "a User-Agent is required")

	assert.Equal(t, http.StatusNotFound, call("ben", "DELETE", path, "").Code)
	assert.Equal(t, http.StatusNoContent, call("ana", "DELETE", path, "").Code)
	assert.Equal(t, http.StatusNotFound, call("", "GET", path, "").Code)
	assert.Zero(t, hub.Gists())
}
