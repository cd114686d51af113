package githubtest

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	maxRequest = 4 << 20
	maxContent = 1 << 20 // of one file, in an answer
)

type problem struct {
	Message string `json:"message"`
	Status  string `json:"status"`
}

func refuse(status int, message string) (int, any) {
	return status, problem{message, strconv.Itoa(status)}
}

func notFound(*http.Request, []byte) (int, any) { return refuse(http.StatusNotFound, "Not Found") }

// endpoint runs under the server's lock, and returns a status and a value to send as JSON.
type endpoint func(r *http.Request, body []byte) (int, any)

func (s *Server) newRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	routes.Handle("GET /gists/{id}", s.serve(s.getGist))
	routes.Handle("POST /gists", s.serve(s.signedIn(s.postGist)))
	routes.Handle("DELETE /gists/{id}", s.serve(s.signedIn(s.deleteGist)))
	routes.Handle("GET /user", s.serve(s.signedIn(s.getUser)))
	routes.Handle("/", s.serve(notFound))
	return routes
}

// ServeHTTP answers GET and DELETE /gists/{id}, POST /gists and GET /user. All but the first need
// "Authorization: Bearer LOGIN".
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

func (s *Server) serve(next endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, maxRequest)) // a cut body fails as JSON

		s.mu.Lock()
		status, value := s.admit(w.Header(), r)
		if status == http.StatusOK {
			status, value = next(r, body)
		}
		answer, _ := json.Marshal(value)
		s.mu.Unlock()

		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.WriteHeader(status)
		if value != nil {
			_, _ = w.Write(answer)
		}
	}
}

func (s *Server) admit(header http.Header, r *http.Request) (int, any) {
	s.requests++
	switch {
	case s.down:
		return refuse(http.StatusServiceUnavailable, "Service Unavailable")
	case r.UserAgent() == "":
		return refuse(http.StatusForbidden, "A User-Agent header is required")
	case s.quota < 0:
		return http.StatusOK, nil
	}

	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(s.quota-1, 0)))
	header.Set("X-RateLimit-Reset", strconv.FormatInt(time.Now().Add(10*time.Minute).Unix(), 10))
	if s.quota == 0 {
		return refuse(http.StatusForbidden, "API rate limit exceeded")
	}
	s.quota--
	return http.StatusOK, nil
}

func (s *Server) signedIn(next func(*account, *http.Request, []byte) (int, any)) endpoint {
	return func(r *http.Request, body []byte) (int, any) {
		words := strings.Fields(r.Header.Get("Authorization"))
		if len(words) != 2 {
			return refuse(http.StatusUnauthorized, "Requires authentication")
		}
		return next(s.account(words[1]), r, body)
	}
}

func (s *Server) getUser(caller *account, _ *http.Request, _ []byte) (int, any) {
	return http.StatusOK, caller
}

func (s *Server) getGist(r *http.Request, _ []byte) (int, any) {
	g := s.gists[r.PathValue("id")]
	if g == nil {
		return notFound(r, nil)
	}
	return http.StatusOK, g.answer()
}

func (s *Server) postGist(caller *account, _ *http.Request, body []byte) (int, any) {
	var request struct {
		Public bool
		Files  map[string]struct{ Content string }
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return refuse(http.StatusBadRequest, "Problems parsing JSON")
	}

	files := map[string]string{}
	for name, file := range request.Files {
		if strings.TrimSpace(file.Content) != "" {
			files[name] = file.Content
		}
	}
	if len(files) == 0 || len(files) < len(request.Files) {
		return refuse(http.StatusUnprocessableEntity, "Validation Failed")
	}
	return http.StatusCreated, s.addGist(caller, request.Public, files).answer()
}

func (s *Server) deleteGist(caller *account, r *http.Request, _ []byte) (int, any) {
	g := s.gists[r.PathValue("id")]
	if g == nil || g.owner != caller {
		return notFound(r, nil)
	}
	delete(s.gists, g.id)
	return http.StatusNoContent, nil
}

type gistAnswer struct {
	ID        string                `json:"id"`
	HTMLURL   string                `json:"html_url"`
	Public    bool                  `json:"public"`
	Owner     *account              `json:"owner,omitempty"`
	ForkOf    *origin               `json:"fork_of,omitempty"`
	Files     map[string]fileAnswer `json:"files"`
	CreatedAt time.Time             `json:"created_at"`
}

type origin struct {
	ID string `json:"id"`
}

type fileAnswer struct {
	Filename  string `json:"filename"`
	Size      int    `json:"size"`
	Truncated bool   `json:"truncated"`
	Content   string `json:"content"`
}

func (g *gist) answer() gistAnswer {
	answer := gistAnswer{
		ID:        g.id,
		HTMLURL:   "https://gist.github.com/" + g.id,
		Public:    g.public,
		Owner:     g.owner,
		Files:     map[string]fileAnswer{},
		CreatedAt: g.createdAt,
	}
	if g.owner != nil {
		answer.HTMLURL = "https://gist.github.com/" + g.owner.Login + "/" + g.id
	}
	if g.forkOf != "" {
		answer.ForkOf = &origin{g.forkOf}
	}
	for name, content := range g.files {
		answer.Files[name] = fileAnswer{
			Filename:  name,
			Size:      len(content),
			Truncated: len(content) > maxContent,
			Content:   content[:min(len(content), maxContent)],
		}
	}
	return answer
}
