package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/coder/acp-go-sdk"
)

const (
	codeNeedsLogin    = -32000
	codeQuotaExceeded = -32003
)

const (
	// billingWords are how model services say that an account cannot pay.
	billingWords = `(?i)credit balance|billing|quota|usage limit|spend(ing)? limit`
	// messageField finds the sentence in a service's JSON, which agents quote whole.
	messageField = `"message"\s*:\s*("(?:[^"\\]|\\.)*")`
)

// errorData holds the fields in which the agents give the cause of an error.
type errorData struct {
	Kind    string `json:"errorKind"`
	Message string `json:"message"`
	Details string `json:"details"`
}

// plainError turns an error that an agent answered with into a sentence. It is final if the model's
// service has refused, since the agent has then made its own tries. Other errors stay as they are.
func plainError(err error) error {
	answer, ok := errors.AsType[*acp.RequestError](err)
	if !ok {
		return err
	}

	// Data can be any value, and then the message has to do.
	var data errorData
	_ = json.Unmarshal(answer.Data, &data)
	sentence := plainSentence(cmp.Or(data.Message, data.Details, answer.Message))

	refusedKinds := []string{
		"billing_error", "authentication_failed", "rate_limit", "invalid_request", "model_not_found",
	}
	isHTTPRefusal := answer.Code >= http.StatusBadRequest && answer.Code < http.StatusInternalServerError
	switch {
	case answer.Code == codeNeedsLogin:
		return Final(errors.New("the agent is not logged in; log in with its own command first (" + sentence + ")"))
	case answer.Code == codeQuotaExceeded, isHTTPRefusal,
		slices.Contains(refusedKinds, data.Kind), regexp.MustCompile(billingWords).MatchString(sentence):
		return Final(errors.New("the model's service refused: " + sentence))
	}
	return errors.New(sentence)
}

// withoutError takes an error off the end of an answer. Claude's adapter writes it there as well, as it came.
func withoutError(text string, err error) string {
	answer, ok := errors.AsType[*acp.RequestError](err)
	if !ok {
		return text
	}

	words := strings.TrimSpace(strings.TrimPrefix(answer.Message, "Internal error:"))
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), words))
}

// plainSentence digs the message out of JSON, which may hold more JSON as a string.
func plainSentence(text string) string {
	for {
		field := regexp.MustCompile(messageField).FindStringSubmatch(text)
		if field == nil {
			break
		}

		var inner string
		if err := json.Unmarshal([]byte(field[1]), &inner); err != nil {
			break
		}
		text = inner
	}

	text = strings.TrimSpace(strings.TrimPrefix(text, "Internal error:"))
	return cmp.Or(text, "the agent gave no reason")
}

// cutShort says why an answer is not whole, or returns "".
func cutShort(reason acp.StopReason) string {
	switch reason {
	case acp.StopReasonMaxTokens:
		return "The answer reached the model's limit of length. Write again to have it go on."
	case acp.StopReasonMaxTurnRequests:
		return "The agent reached its limit of steps. Write again to have it go on."
	case acp.StopReasonRefusal:
		return "The model declined to go on with that."
	case acp.StopReasonCancelled:
		return "The agent ended its turn early."
	default:
		return ""
	}
}
