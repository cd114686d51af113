// Package browser opens a secret address in the user's browser.
package browser

import (
	"errors"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// Open gives the browser a private file in dir that leads to the address. The address itself would show in the
// browser's command line, which every user of the machine can read.
func Open(dir, address string) error {
	program, err := opener()
	if err != nil {
		return err
	}

	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file := filepath.Join(dir, "open.html")
	page := `<!DOCTYPE html><title>Agentgram</title>` +
		`<meta http-equiv="refresh" content="0; url=` + html.EscapeString(address) + `">`
	if err := os.WriteFile(file, []byte(page), 0o600); err != nil {
		return err
	}

	// Some openers stay for as long as the browser does, which must outlast this terminal.
	command := exec.Command(program, file)
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return err
	}
	return command.Process.Release()
}

func opener() (string, error) {
	switch {
	case os.Getenv("BROWSER") != "":
		return os.Getenv("BROWSER"), nil
	case runtime.GOOS == "darwin":
		return "open", nil
	case os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == "":
		return "", errors.New("this terminal has no display")
	}
	return "xdg-open", nil
}
