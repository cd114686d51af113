package headless

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"agentgram/internal/text/secret"
)

// The clients say some faults only in words, and these change from one version to the next.
const (
	diskWords  = `no space left on device|\bENOSPC\b|disk quota exceeded|disk is full`
	quotaWords = `(status|code|error)\W{0,4}(402|429)\b|too many requests|quota|(usage|rate|session|weekly).limit|` +
		`hit your .{0,30}limit|out of credits|credit balance|spend cap|resource.exhausted`
	loginWords = `(status|code|error)\W{0,4}40[13]\b|unauthori[sz]ed|unauthenticated|not logged in|/login|` +
		`(log|sign) ?in again|api.key|auth method|authenticat|missing environment variable`
	networkWords = `(status|code|error)\W{0,4}5\d\d\b|\bE(CONN\w+|NOTFOUND|AI_AGAIN|TIMEDOUT|NETUNREACH)\b|` +
		`fetch failed|error sending request|stream disconnected|unable to connect|` +
		`connection (error|refused|reset|closed|failed|dropped)|timed out|overloaded|high demand|at capacity`
)

// problemLength is as much of a client's error as its owner is shown.
const problemLength = 400

// explain tells whose fault a final event with an error is.
func (c *client) explain(end ending) error {
	fault := c.findFault(end.problem)
	if kind := cmp.Or(end.kind, statusKind(geminiStatus(end.problem, end.stderr))); kind != "" {
		fault = c.fault(kind, end.problem)
	}
	if fault != nil {
		fault.Until = cmp.Or(end.until, fault.Until)
		return fault
	}
	return &Failure{Reason: c.Client + " ended with an error: " + withoutSecrets(end.problem)}
}

// statusKind is the fault that an HTTP status of a model's server shows, if any. A model that is not found is no
// task's doing either.
func statusKind(status int) Kind {
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return Login
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired:
		return Quota
	case status == http.StatusNotFound:
		return Broken
	case status >= http.StatusInternalServerError:
		return Network
	}
	return ""
}

// findFault returns the fault that a client's words describe, or nil.
func (c *client) findFault(text string) *Fault {
	for _, each := range []struct {
		kind  Kind
		words string
	}{{Disk, diskWords}, {Quota, quotaWords}, {Login, loginWords}, {Network, networkWords}} {
		line := regexp.MustCompile(`(?im)^.*(` + each.words + `).*$`).FindString(text)
		if line != "" {
			return c.fault(each.kind, line)
		}
	}
	return nil
}

func (c *client) fault(kind Kind, text string) *Fault {
	fault := &Fault{Kind: kind, Detail: c.Client + " says: " + withoutSecrets(text)}
	if kind == Quota {
		fault.Until = resetTime(text, time.Now())
	}
	return fault
}

// didNotStart explains a client that ended before it came to its model.
func (c *client) didNotStart(r *report, stderr string, exit error) *Fault {
	text := strings.TrimSpace(r.problem + "\n" + stderr)
	if fault := c.findFault(text); fault != nil {
		return fault
	}

	end := text[max(0, len(text)-problemLength):]
	return &Fault{Kind: Broken, Detail: fmt.Sprintf("%s ended (%v) and said: %s", c.Client, exit, withoutSecrets(end))}
}

// withoutSecrets is for an error, in which a model's server may quote the key that it refuses.
func withoutSecrets(text string) string {
	if finding, found := secret.Find(text); found {
		return "(words that hold a secret: " + finding.Kind + "; see the transcript)"
	}
	return oneLine(text, problemLength)
}
