package git

import (
	"context"
	"fmt"
)

// CheckBranchName refuses a name that git would not give a branch. It passes "", which stands for a default.
func CheckBranchName(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}

	// Git answers a shorthand such as @{-1} with the branch that it stands for.
	checked, err := Repo{}.Run(ctx, "check-ref-format", "--branch", name)
	if err != nil || checked != name {
		return fmt.Errorf("%q cannot be the name of a branch: write one such as fix/parser, with no spaces", name)
	}
	return nil
}
