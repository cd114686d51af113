package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/sandbox"
	"agentgram/internal/text/invisible"
)

type guardCommand struct {
	Status guardStatusCommand `cmd:"" help:"Show the guarded conversations and their tasks."`
	Off    guardOffCommand    `cmd:"" help:"Turn the guard off for a conversation."`
	Exec   guardExecCommand   `cmd:"" help:"Run a command confined to a task's worktree."`
	Hook   guardHookCommand   `cmd:"" help:"Judge one tool call, read from standard input. Clients run this."`
	Probe  guardProbeCommand  `cmd:"" hidden:""`
}

type guardHookCommand struct {
	Client string `default:"claude" env:"-" help:"claude, codex or gemini."`
}

func (c guardHookCommand) Run() error {
	os.Exit(guard.Hook(guard.Client(c.Client), os.Stdin, os.Stdout, os.Stderr))
	return nil
}

// runHook does not return if the command is the hook. A client waits for the hook before every
// tool, and takes the parser's exit code for a usage error as leave to go ahead.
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
}

func (c guardExecCommand) Run(ctx context.Context) error {
	g, err := guard.New()
	if err != nil {
		return err
	}
	here, _ := workingDir() // if it is gone, the command starts at the top of the worktree
	worktree := filepath.Clean(c.Worktree)
	if !filepath.IsAbs(worktree) {
		worktree = filepath.Join(here, worktree)
	}
	err = g.Exec(ctx, worktree, sandbox.Process{Args: c.Command, Dir: here, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr})
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	return err
}

type guardProbeCommand struct {
	File, Socket, TCP string
	Command           []string `arg:"" sep:"none"`
}

func (c guardProbeCommand) Run() error {
	return sandbox.Probe(sandbox.Bait{File: c.File, Socket: c.Socket, TCP: c.TCP}, c.Command)
}

// ownersGuard gives a clear answer inside the sandbox, where the guard's state is out of reach anyway.
func ownersGuard() (guard.Guard, error) {
	if os.Getenv(sandbox.Confined) != "" {
		return guard.Guard{}, errors.New("only the owner can do this, in a terminal of their own")
	}
	return guard.New()
}

type guardStatusCommand struct{}

func (guardStatusCommand) Run() error {
	g, err := ownersGuard()
	if err != nil {
		return err
	}
	conversations, badConversations := g.Conversations()
	if len(conversations) == 0 {
		fmt.Println("No conversation is guarded.")
	}
	const most = 10
	if older := len(conversations) - most; older > 0 {
		fmt.Printf("%d older conversations stay guarded, in case they are resumed.\n", older)
		conversations = conversations[older:]
	}
	for _, c := range conversations {
		fmt.Printf("Conversation %s (%s, in %s) is guarded since %s.\n", c.Session, c.Client, c.Project, c.Since.Local().Format(time.DateTime))
	}
	tasks, badTasks := g.Tasks().List()
	for _, task := range tasks {
		fmt.Printf("\nTask %s of %s\n  worktree      %s\n  conversation  %s\n  lease until   %s\n",
			task.ID, task.Wire, task.Worktree, task.Session, task.LeaseUntil.Local().Format(time.DateTime))
		if task.Unprepared != "" {
			fmt.Println("  prepare failed:", invisible.Spell(task.Unprepared))
		}
	}
	fmt.Printf("\nFinished work is kept in %s.\n", g.Tasks().FinishedDir())
	return errors.Join(badConversations, badTasks, sandbox.Installed())
}

type guardOffCommand struct {
	Session string `arg:"" optional:"" help:"The conversation, as guard status shows it. The default is the latest in this project."`
}

func (c guardOffCommand) Run() error {
	g, err := ownersGuard()
	if err != nil {
		return err
	}
	if c.Session == "" {
		here, err := workingDir()
		if err != nil {
			return err
		}
		if c.Session, err = g.SessionAt(here); err != nil {
			return err
		}
	}
	if err := g.TurnOff(c.Session); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("conversation %s is not guarded", c.Session)
	} else if err != nil {
		return err
	}
	fmt.Printf("The guard is off for conversation %s. The task's text is still in it, and its agent may still act on that.\n", c.Session)
	return nil
}
