package protocol

import (
	"encoding/json"
	"errors"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentgram/internal/wire"
)

// Refusal is a tool's own error, in the form in which it travels.
type Refusal struct {
	Code              wire.Code `json:"error"`
	Message           string    `json:"message"`
	Holder            string    `json:"holder,omitempty"`
	HolderAgent       string    `json:"holder_agent,omitempty"`
	RetryAfterSeconds int       `json:"retry_after_seconds,omitempty"`

	// Text is the refusal as its server wrote it, which need not be JSON. It is empty for one that was made here.
	Text string `json:"-"`
}

// Refuse makes a refusal.
func Refuse(code wire.Code, format string, args ...any) *Refusal {
	return RefusalOf(code.Errorf(format, args...))
}

// RefusalOf turns the refusal of one of the wire's rules into a tool's.
func RefusalOf(err *wire.Error) *Refusal {
	return &Refusal{
		Code:              err.Code,
		Message:           err.Message,
		Holder:            err.Holder,
		HolderAgent:       err.HolderAgent,
		RetryAfterSeconds: int(err.RetryAfter.Seconds()),
	}
}

func (r *Refusal) Error() string { return r.Message }

// Result returns the refusal as a tool's result.
func (r *Refusal) Result() *sdk.CallToolResult {
	text := r.Text
	if text == "" {
		text = string(Encode(r))
	}
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// parseRefusal takes any shape other than the wire's own as an invalid call.
func parseRefusal(text string) *Refusal {
	refusal := Refusal{Text: text}
	if err := json.Unmarshal([]byte(text), &refusal); err != nil || refusal.Message == "" {
		return &Refusal{Code: wire.Invalid, Message: text, Text: text}
	}
	return &refusal
}

// AsRefusal finds the refusal in err, whether a tool's or a rule's.
func AsRefusal(err error) (*Refusal, bool) {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal, true
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return RefusalOf(refusal), true
	}
	return nil, false
}

// Refused reports whether err is a refusal with this code.
func Refused(err error, code wire.Code) bool {
	refusal, ok := AsRefusal(err)
	return ok && refusal.Code == code
}

// Settled reports whether a call that ended with err has a known outcome: it succeeded, or it had no effect.
func Settled(err error) bool {
	if err == nil {
		return true
	}
	refusal, ok := AsRefusal(err)
	return ok && refusal.Code != wire.Unavailable
}
