//go:build e2e

package bridge_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// children lists the processes that a process has started.
func children(parent int) []int {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))

	var pids []int
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			if pid, err := strconv.Atoi(field); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func descendants(parent int) []int {
	var pids []int
	for _, child := range children(parent) {
		pids = append(pids, child)
		pids = append(pids, descendants(child)...)
	}
	return pids
}

// killChildren kills the process groups that a process of this test has started.
func killChildren(t *testing.T, parent int) {
	for _, pid := range children(parent) {
		require.NoError(t, syscall.Kill(-pid, syscall.SIGKILL))
	}
}
