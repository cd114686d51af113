// Package plan posts a plan file to a wire, and remembers which plan stands for which file.
package plan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"agentgram/internal/agent/git"
	"agentgram/internal/protocol"
	"agentgram/internal/text/invisible"
	"agentgram/internal/text/planfile"
	"agentgram/internal/wire"
)

// maxFileSize is more than the longest text of the most steps.
const maxFileSize = 16 << 20

// File is a plan file that has been read.
type File struct {
	planfile.Plan
	Path    string // as it was typed
	Project string // the top of the plan's repository, or "" if it has none

	realPath string
}

// Read reads the plan at path, for the repository that holds dir. It needs no wire.
func Read(ctx context.Context, path, dir string) (*File, error) {
	source, err := readSource(path)
	if err != nil {
		return nil, err
	}

	f := &File{Path: path}
	f.realPath, err = realPath(path)
	if err != nil {
		return nil, err
	}
	f.Project, _ = git.Repo{Dir: dir}.Run(ctx, "rev-parse", "--show-toplevel") // a plan need not have a repository

	f.Plan, err = planfile.Parse(path, source)
	if problem, ok := errors.AsType[planfile.Problem](err); ok {
		return nil, f.errorAt(problem.Line, "%s", problem.Message)
	}
	if err != nil {
		return nil, err
	}
	if err := f.checkSizes(wire.LargestBody); err != nil {
		return nil, err
	}
	return f, nil
}

func readSource(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read the plan %s: %w", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file. A plan is known by its file, so save it as one", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s has %d bytes, and a plan file has at most %d", path, info.Size(), maxFileSize)
	}
	return os.ReadFile(path)
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

func (f *File) errorAt(line int, format string, args ...any) error {
	return errors.New(invisible.SpellBytes(fmt.Sprintf("%s:%d: %s", f.Path, line, fmt.Sprintf(format, args...))))
}

// tooLong names each text that has more characters than a limit.
func (f *File) tooLong(limit int) []error {
	var found []error
	if n := utf8.RuneCountInString(f.Body); n > limit {
		found = append(found, f.errorAt(f.Line, "the plan's text, outside its steps, has %d characters", n))
	}
	for _, step := range f.Steps {
		if n := utf8.RuneCountInString(step.Body); n > limit {
			found = append(found, f.errorAt(step.Line, "the step %s has %d characters", step.Name, n))
		}
	}
	return found
}

// checkSizes refuses a plan that a wire with this limit would, and lists all that must be shortened.
func (f *File) checkSizes(limit int) error {
	found := f.tooLong(limit)
	if len(found) == 0 {
		return nil
	}

	const shorten = "Split each, or move its details to a file in the repository and name that file"
	if limit == wire.LargestBody {
		return fmt.Errorf("%w\nNo wire takes more than %d characters in one text. %s",
			errors.Join(found...), limit, shorten)
	}
	return fmt.Errorf("%w\nThis wire takes %d characters in one text, so nothing was posted. %s.\n"+
		"Your personal wire takes %d (`agentgram run` without --wire), and so does one served with --limits body=%[4]d",
		errors.Join(found...), limit, shorten, wire.LargestBody)
}

// args is the whole plan as the tool takes it, less its repository.
func (f *File) args() protocol.PlanArgs {
	args := protocol.PlanArgs{
		Title:   f.Title,
		Body:    f.Body,
		Tags:    f.Tags,
		Check:   f.Check,
		Workers: f.Workers,
		Approve: f.Approve,
	}
	for _, step := range f.Steps {
		args.Steps = append(args.Steps, protocol.PlanStep{
			Name:     step.Name,
			Title:    step.Title,
			Body:     step.Body,
			After:    step.After,
			Tags:     step.Tags,
			Priority: step.Priority,
			Check:    step.Check,
		})
	}
	return args
}

// locate puts the step's line in place of its number, in a wire's refusal of one step.
func (f *File) locate(err error) error {
	refusal, ok := protocol.AsRefusal(err)
	if !ok {
		return err
	}

	var number int
	_, scanErr := fmt.Sscanf(refusal.Message, "In step %d:", &number)
	if scanErr != nil || number < 1 || number > len(f.Steps) {
		return err
	}
	return fmt.Errorf("%s:%d: %w", f.Path, f.Steps[number-1].Line, err)
}
