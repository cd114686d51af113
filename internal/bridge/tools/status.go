package tools

import (
	"agentgram/internal/bridge/status"
	"agentgram/internal/protocol"
)

// Status has the tool behind `bridge status`.
type Status struct{ Reporter status.Reporter }

func (s Status) register(r registry) {
	add(r, "bridge_status", reads, s.report, "Check what works and what does not: polling, tokens, agents, the outbox.")
}

func (s Status) report(c call, _ protocol.IgnoredArgs) (status.Report, error) {
	return s.Reporter.Report(c), nil
}
