package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/taskstore"
	"agentgram/internal/text/invisible"
)

type guardStatusCommand struct{}

func (guardStatusCommand) Run(ctx context.Context) error {
	if err := requireOwner(); err != nil {
		return err
	}
	runner, err := newRunner()
	if err != nil {
		return err
	}

	tasks := taskstore.At(runner.Dirs)
	return errors.Join(
		printConversations(guard.Conversations{Dirs: runner.Dirs}),
		printTasks(tasks),
		printKeptWork(tasks),
		runner.Check(ctx),
	)
}

func printConversations(conversations guard.Conversations) error {
	all, unreadable := conversations.List()
	if len(all) == 0 {
		fmt.Println("No conversation is guarded.")
	}

	const most = 10
	if older := len(all) - most; older > 0 {
		fmt.Printf("%d older conversations stay guarded, in case they are resumed.\n", older)
		all = all[older:]
	}
	for _, c := range all {
		since := c.Since.Local().Format(time.DateTime)
		fmt.Printf("Conversation %s (%s, in %s) is guarded since %s.\n", c.ID, c.Client, c.Project, since)
	}
	return unreadable
}

func printTasks(tasks taskstore.Store) error {
	all, unreadable := tasks.List()
	for _, task := range all {
		fmt.Printf("\nTask %s of %s\n", task.ID, task.Wire)
		fmt.Println("  worktree     ", task.Worktree)
		fmt.Println("  conversation ", task.Conversation)
		fmt.Println("  lease until  ", task.LeaseUntil.Local().Format(time.DateTime))
		if task.Unprepared != "" {
			fmt.Println("  prepare failed:", invisible.Spell(task.Unprepared))
		}
	}
	return unreadable
}

func printKeptWork(tasks taskstore.Store) error {
	count, bytes, err := tasks.Kept()
	if err != nil {
		return err
	}

	noun := "tasks"
	if count == 1 {
		noun = "task"
	}
	fmt.Printf("\nFinished work is kept in %s: %d %s, %.1f MB.\n", tasks.FinishedDir(), count, noun, float64(bytes)/1e6)
	return nil
}
