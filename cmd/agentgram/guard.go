package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"agentgram/internal/agent/confine"
	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/agent/sandbox"
)

type guardCommand struct {
	Status guardStatusCommand `cmd:"" help:"Show the guarded conversations and their tasks."`
	Off    guardOffCommand    `cmd:"" help:"Turn the guard off for a conversation."`
	Exec   guardExecCommand   `cmd:"" help:"Run a command confined to a task's worktree."`
	Hook   guardHookCommand   `cmd:"" help:"Judge one tool call, read from standard input. Clients run this."`
}

type guardHookCommand struct {
	Client string `default:"claude" env:"-" help:"The client that asks: claude, codex or gemini."`
}

func (c guardHookCommand) Run() error {
	os.Exit(guard.RunHook(guard.Client(c.Client), os.Stdin, os.Stdout, os.Stderr))
	return nil
}

// runHook does not return if the command is the hook. A client waits for the hook before every tool, and runs the
// tool after the exit code that the parser gives for a usage error.
func runHook(args []string) {
	if len(args) < 2 || args[0] != "guard" || args[1] != "hook" {
		return
	}
	switch flags := strings.Join(args[2:], "="); flags {
	case "-h", "--help":
	case "":
		_ = guardHookCommand{Client: string(guard.Claude)}.Run()
	default:
		_ = guardHookCommand{Client: strings.TrimPrefix(flags, "--client=")}.Run()
	}
}

type guardExecCommand struct {
	Worktree string   `arg:"" help:"The worktree of an active task."`
	Command  []string `arg:"" sep:"none" help:"The command and its arguments, after --."`
	Turn     string   `hidden:"" env:"-"`
}

func (c guardExecCommand) Run(ctx context.Context) error {
	runner, err := newRunner()
	if err != nil {
		return err
	}

	here, _ := workingDir() // If it is gone, the command starts at the top of the worktree.
	worktree := filepath.Clean(c.Worktree)
	if !filepath.IsAbs(worktree) {
		worktree = filepath.Join(here, worktree)
	}

	if c.Turn != "" {
		ctx = confine.DuringTurn(ctx, c.Turn)
	}

	process := sandbox.Process{Args: c.Command, Dir: here, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	err = runner.Exec(ctx, worktree, process)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	return err
}

// newRunner returns the current user's.
func newRunner() (confine.Runner, error) {
	dirs, err := home.Find()
	if err != nil {
		return confine.Runner{}, err
	}
	self, err := guard.Program()
	return confine.Runner{Dirs: dirs, Self: self}, err
}

type probeFlags struct {
	File, Socket, TCP string
	Process           int
	Command           []string `arg:"" sep:"none"`
}

// runProbe does not return if the command is the probe, with which every sandbox starts. It has a parser of its own,
// since the one for all commands takes longer to build than the rest of the probe takes to run.
func runProbe(args []string) {
	if len(args) < 2 || args[0] != "guard" || args[1] != "probe" {
		return
	}

	var flags probeFlags
	parser := kong.Must(&flags, kong.Name("agentgram"))
	_, err := parser.Parse(args[2:])
	parser.FatalIfErrorf(err)

	bait := sandbox.Bait{File: flags.File, Socket: flags.Socket, TCP: flags.TCP, Process: flags.Process}
	parser.Fatalf("%s", sandbox.Probe(bait, flags.Command))
}

// requireOwner gives a clear answer inside the sandbox, where the guard's state is out of reach anyway.
func requireOwner() error {
	if os.Getenv(sandbox.Confined) != "" {
		return errors.New("only the owner can do this, in a terminal of their own")
	}
	return nil
}

type guardOffCommand struct {
	Conversation string `arg:"" optional:"" help:"The conversation, as guard status shows it. The default is the latest in this project."`
}

func (c guardOffCommand) Run() error {
	if err := requireOwner(); err != nil {
		return err
	}
	dirs, err := home.Find()
	if err != nil {
		return err
	}

	conversations := guard.Conversations{Dirs: dirs}
	id, err := c.choose(conversations)
	if err != nil {
		return err
	}

	err = conversations.Free(id)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("conversation %s is not guarded: `agentgram guard status` lists those that are", id)
	}
	if err != nil {
		return err
	}
	fmt.Printf("The guard is off for conversation %s. "+
		"What strangers wrote is still in it, and its agent may still act on that.\n", id)
	return nil
}

func (c guardOffCommand) choose(conversations guard.Conversations) (string, error) {
	if c.Conversation != "" {
		return c.Conversation, nil
	}
	here, err := workingDir()
	if err != nil {
		return "", err
	}
	return conversations.LatestIn(here)
}
