package service

import (
	"context"
	"fmt"
	"strings"
)

const unitName = "agentgram-bridge.service"

// The bridge is started again for as long as it takes, so that it takes over from one that was
// running in a terminal. It stops its own agents, so only it gets the first signal.
const unit = `# %s
[Unit]
Description=Agentgram's chat bridge
StartLimitIntervalSec=0

[Service]
ExecStart=%s
Restart=always
RestartSec=5
KillMode=mixed

[Install]
WantedBy=default.target
`

type systemd struct{}

func (systemd) definition(program Program) []byte {
	words := make([]string, len(program.Command))
	for i, word := range program.Command {
		words[i] = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(word)

		// Variables are expanded in the arguments, but not in the program's path.
		if i > 0 {
			words[i] = strings.ReplaceAll(words[i], "$", "$$")
		}
		words[i] = `"` + words[i] + `"`
	}
	return fmt.Appendf(nil, unit, mark, strings.Join(words, " "))
}

func systemctl(ctx context.Context, args ...string) error {
	return run(ctx, "systemctl", append([]string{"--user"}, args...)...)
}

func (systemd) start(ctx context.Context, _ string) error {
	if err := systemctl(ctx, "daemon-reload"); err != nil {
		return err
	}
	if err := systemctl(ctx, "enable", unitName); err != nil {
		return err
	}
	return systemctl(ctx, "restart", unitName)
}

func (systemd) stop(ctx context.Context) error { return systemctl(ctx, "disable", "--now", unitName) }

func (systemd) forget(ctx context.Context) error { return systemctl(ctx, "daemon-reload") }

func (systemd) advice(Program) string {
	return "Its log: journalctl --user -u " + unitName + "\n" +
		"To keep it running while you are logged out: loginctl enable-linger"
}
