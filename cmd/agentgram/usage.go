package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"agentgram/internal/text/invisible"
)

// exitUsage is the exit code for a bad argument. It is the one that kong uses.
const exitUsage = 80

// usageError is a refusal of a command's arguments, before the command has done anything.
type usageError struct{ error }

func (usageError) ExitCode() int { return exitUsage }

func (e usageError) Error() string { return invisible.SpellBytes(e.error.Error()) }

// checker is a command with rules for its arguments. check may read files, but it starts, writes, asks and
// fetches nothing. Kong's own Validate would not do, since it runs before kong notices a missing argument.
type checker interface {
	check(ctx context.Context) error
}

// parse reads a command line, and refuses all that can be refused without running the command.
func parse(ctx context.Context, parser *kong.Kong, args []string) (*kong.Context, error) {
	command, err := parser.Parse(args)
	if unparsed, ok := errors.AsType[*kong.ParseError](err); ok {
		return nil, refuse(unparsed.Context, err)
	}
	if err != nil {
		return nil, err
	}

	if err := checkArguments(ctx, command); err != nil {
		return nil, refuse(command, err)
	}
	return command, nil
}

func refuse(command *kong.Context, err error) error {
	name := strings.TrimSpace("agentgram " + pathOf(selected(command)))
	return usageError{fmt.Errorf("%w\nFor examples, run: %s --help", err, name)}
}

// selected is the command that the line names, or the top level.
func selected(command *kong.Context) *kong.Node {
	if node := command.Selected(); node != nil {
		return node
	}
	return command.Model.Node
}

func checkArguments(ctx context.Context, command *kong.Context) error {
	node := command.Selected()
	if node.Hidden { // only this program writes those lines
		return nil
	}

	for _, value := range typedValues(command) {
		if err := errors.Join(checkNotBlank(value), checkCompany(value, command)); err != nil {
			return err
		}
	}

	if own, ok := node.Target.Addr().Interface().(checker); ok {
		return own.check(ctx)
	}
	return nil
}

// typedValues are the flags and arguments on the command line, without those from variables and defaults.
func typedValues(command *kong.Context) []*kong.Value {
	var typed []*kong.Value
	for _, step := range command.Path {
		switch {
		case step.Flag != nil:
			typed = append(typed, step.Flag.Value)
		case step.Positional != nil:
			typed = append(typed, step.Positional)
		}
	}
	return typed
}

// checkNotBlank catches a shell variable that was not set, which would otherwise choose the default wire, or let
// anyone join. A blank flag is still the way to switch off its own variable.
func checkNotBlank(value *kong.Value) error {
	isSet := func(variable string) bool { return os.Getenv(variable) != "" }
	if !isBlank(value) || slices.ContainsFunc(value.Tag.Envs, isSet) {
		return nil
	}
	if value.Flag == nil {
		return fmt.Errorf("%s is empty: give it a value", nameOf(value))
	}
	return fmt.Errorf("%s is empty: give it a value, as in %s, or leave it out", nameOf(value), value.Flag)
}

func isBlank(value *kong.Value) bool {
	switch value.Target.Kind() {
	case reflect.String:
		return strings.TrimSpace(value.Target.String()) == ""
	case reflect.Slice:
		return value.Flag != nil && value.Target.Len() == 0
	}
	return false
}

// checkCompany applies the tags excludes and needs. Unlike kong's own, they bind only a value that was typed,
// since one variable may be meant for several commands.
func checkCompany(value *kong.Value, command *kong.Context) error {
	if value.Target.IsZero() {
		return nil
	}

	needed := value.Tag.Get("needs")
	for _, flag := range command.Flags() {
		if flag.Name == needed && flag.Target.IsZero() {
			return fmt.Errorf("%s needs --%s: add that, or leave this out", nameOf(value), needed)
		}
	}

	excluded := strings.Split(value.Tag.Get("excludes"), ",")
	for _, other := range typedValues(command) {
		if slices.Contains(excluded, other.Name) && !other.Target.IsZero() {
			return fmt.Errorf("%s does not go with %s: leave one out", nameOf(value), nameOf(other))
		}
	}
	return nil
}

func nameOf(value *kong.Value) string {
	if value.Flag != nil {
		return "--" + value.Name
	}
	return "<" + value.Name + ">"
}

// about puts an argument's name before an error that does not begin with it.
func about(name string, err error) error {
	if err == nil || strings.HasPrefix(err.Error(), name) {
		return err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// follows holds an argument to a rule, if it was given.
func follows[Typed string | []string, Clean any](name string, typed Typed, rule func(Typed) (Clean, error)) error {
	if len(typed) == 0 {
		return nil
	}
	_, err := rule(typed)
	return about(name, err)
}
