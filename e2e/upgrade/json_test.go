//go:build e2e

package upgrade_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// leaves maps the path of each plain value in some JSON, such as ".posts.0.id", to that value.
func leaves(t *testing.T, text string) map[string]any {
	found := map[string]any{}

	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, field := range value {
				walk(path+"."+name, field)
			}
		case []any:
			for i, item := range value {
				walk(fmt.Sprint(path, ".", i), item)
			}
		default:
			found[path] = value
		}
	}
	walk("", decode[any](t, text))
	return found
}

// assertKept checks that every earlier value is still there. Later answers may have more.
func assertKept(t *testing.T, what string, before, after map[string]any) {
	t.Helper()
	for path, value := range before {
		assert.Equal(t, value, after[path], "%s: %s", what, path)
	}
}
