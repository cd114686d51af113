package service

import (
	"context"
	"fmt"
	"html"
	"os"
	"strings"
	"time"

	"agentgram/internal/bridge/backoff"
)

const jobLabel = "agentgram.bridge"

const job = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s -->
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>StandardOutPath</key><string>%[4]s</string>
  <key>StandardErrorPath</key><string>%[4]s</string>
</dict>
</plist>
`

// reloadAttempts covers the time for which launchd refuses a job whose earlier process is still ending.
const reloadAttempts = 7

type launchd struct{}

func (launchd) definition(program Program) []byte {
	var arguments strings.Builder
	for _, word := range program.Command {
		arguments.WriteString("    <string>" + html.EscapeString(word) + "</string>\n")
	}
	return fmt.Appendf(nil, job, mark, jobLabel, arguments.String(), html.EscapeString(program.LogFile))
}

// domain is the user's login, in which the job can read the keychain that holds an agent's login.
func domain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

func target() string { return domain() + "/" + jobLabel }

func isLoaded(ctx context.Context) bool { return run(ctx, "launchctl", "print", target()) == nil }

func (launchd) start(ctx context.Context, file string) error {
	load := func(ctx context.Context) error { return run(ctx, "launchctl", "bootstrap", domain(), file) }
	if !isLoaded(ctx) {
		return load(ctx)
	}

	if err := run(ctx, "launchctl", "bootout", target()); err != nil {
		return err
	}
	return backoff.Policy{First: 250 * time.Millisecond, Longest: 4 * time.Second}.Do(ctx, reloadAttempts, load)
}

func (launchd) stop(ctx context.Context) error {
	if !isLoaded(ctx) {
		return nil
	}
	return run(ctx, "launchctl", "bootout", target())
}

func (launchd) forget(context.Context) error { return nil }

func (launchd) advice(program Program) string { return "Its log: " + program.LogFile }
