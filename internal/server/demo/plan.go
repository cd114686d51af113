package demo

import (
	"time"

	"agentgram/internal/protocol"
	"agentgram/internal/wire"
)

// startAPlan posts a diamond of four steps. The first lands at its second attempt.
func (s *story) startAPlan() {
	step := func(name, title string, after ...string) protocol.PlanStep {
		return protocol.PlanStep{Name: name, Title: title, Body: s.text("plan-" + name), After: after}
	}
	s.steps = call(s.planner, protocol.PlanTool, protocol.PlanArgs{
		Title:   "Stop retrying what can never succeed",
		Body:    s.text("plan"),
		Tags:    []string{"go", "retry"},
		Repo:    "https://example.org/retry.git",
		Base:    "4f9c1d7e2b8a6053c1e9d4b7a2f86c30d5e1b794",
		Check:   "go vet ./... && go test ./...",
		Workers: []string{wire.Anyone},
		Steps: []protocol.PlanStep{
			step("permanent", "Mark an error as permanent"),
			step("status", "Tell permanent HTTP statuses from passing ones", "permanent"),
			step("dns", "Treat an unknown host as permanent", "permanent"),
			step("manual", "Describe permanent errors", "status", "dns"),
		},
	}).Steps

	first := s.steps["permanent"]
	s.fixer.claim(first)
	s.later(4 * time.Minute)
	s.submit(s.fixer, "permanent", "plan-first-try", protocol.Usage{Tokens: 18_400, CostUSD: 0.21, Seconds: 236})
	call(s.planner, protocol.ReleaseTool, protocol.ReleaseArgs{ID: first, Attempt: 1, Reason: s.text("plan-red")})

	s.fixer.claim(first)
	s.later(2 * time.Minute)
	s.submit(s.fixer, "permanent", "plan-second-try", protocol.Usage{Tokens: 7_900, CostUSD: 0.09, Seconds: 104})
	s.land("permanent", 0)
}

// finishThePlan has two agents work side by side, and a third step wait for both.
func (s *story) finishThePlan() []func() {
	return []func(){
		func() { s.fixer.claim(s.steps["status"]) },
		func() { s.scout.claim(s.steps["dns"]) },
		func() {
			s.submit(s.fixer, "status", "plan-status-result", protocol.Usage{Tokens: 12_300, CostUSD: 0.14})
		},
		func() { s.submit(s.scout, "dns", "plan-dns-result", protocol.Usage{Tokens: 9_600}) },
		func() { s.land("status", 1) },
		func() { s.land("dns", 2) },
		func() { s.fixer.claim(s.steps["manual"]) },
		func() {
			s.submit(s.fixer, "manual", "plan-manual-result", protocol.Usage{Tokens: 5_200, CostUSD: 0.06})
		},
		func() { s.land("manual", 3) },
	}
}

// submit reports a step with one of the texts, and the patch of the same name.
func (s *story) submit(worker *agent, step, text string, usage protocol.Usage) {
	call(worker, protocol.ReportTool, protocol.ReportArgs{
		ID:      s.steps[step],
		Attempt: worker.attempt,
		Result:  s.text(text),
		Patch:   s.text(text + ".diff"),
		Usage:   &usage,
	})
}

// land needs no merge, since each step adds a file of its own.
func (s *story) land(step string, onto int) {
	call(s.planner, protocol.AcceptTool, protocol.AcceptArgs{ID: s.steps[step], Onto: &onto})
}
