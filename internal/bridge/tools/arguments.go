package tools

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"agentgram/internal/bridge/provider"
	"agentgram/internal/bridge/state"
)

// isValidName is for names that go into URLs and keys.
func isValidName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	return name != "" && name[0] != '.' && len(name) <= 64 && strings.Trim(name, allowed) == ""
}

// checkName vets a slug, an alias or a credential's name.
func checkName(what, name string) error {
	if !isValidName(name) {
		return fmt.Errorf("%s must be 1 to 64 letters, digits, dots, hyphens or underscores, "+
			"and not start with a dot", what)
	}
	return nil
}

// setIfGiven keeps a setting whose argument was left out, so that a change to one opens no other door.
func setIfGiven[T any](setting, argument *T) {
	if argument != nil {
		*setting = *argument
	}
}

type sessionArgs struct {
	SessionID string `json:"sessionId"`
}

type deletedResult struct {
	Deleted bool `json:"deleted"`
}

// channelOptions are the arguments that endpoints and watchers share.
type channelOptions struct {
	Source    *string  `json:"source,omitempty"`
	Mode      string   `json:"mode,omitempty" jsonschema:"spawn, route or route-or-spawn"`
	Allow     []string `json:"allow,omitempty" arg:"items" jsonschema:"The ids of the only contacts or people to let in"`
	AutoReply *bool    `json:"auto_reply,omitempty" jsonschema:"Send each turn's answer to the chat"`
}

// setRouting changes how a channel's messages are routed, and keeps whatever was left out.
func (o channelOptions) setRouting(channel *state.Channel, p provider.Provider, defaultMode state.Mode) error {
	if o.Allow != nil {
		channel.Allow = nil
	}
	for _, id := range o.Allow {
		channel.Allow = append(channel.Allow, p.Canonical(provider.Address{Contact: id}).Contact)
	}

	setIfGiven(&channel.AutoReply, o.AutoReply)
	if channel.AutoReply && !p.Traits().Sends {
		return errors.New("auto_reply needs a provider that can send")
	}

	var err error
	channel.Mode, err = state.ParseMode(o.Mode, cmp.Or(channel.Mode, defaultMode))
	return err
}
