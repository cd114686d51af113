package packages

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	goSum = "github.com/Ana/lib v1.0.0 h1:a=\r\ngithub.com/Ana/old v0.1.0/go.mod h1:b=\n../../x v1.0.0 h1:c=\n"
	lock  = `{"integrity": "sha1-AAECAwQFBgcICQoLDA0ODxAREhM="}`
)

func TestLockFilesNameFilesOfTheCaches(t *testing.T) {
	assert.Equal(t, []string{
		"github.com/!ana/lib/@v/v1.0.0.info", "github.com/!ana/lib/@v/v1.0.0.mod", "github.com/!ana/lib/@v/v1.0.0.zip",
		"github.com/!ana/old/@v/v0.1.0.mod",
	}, goSumFiles(goSum))
	assert.Equal(t, []string{"sha1/00/01/02030405060708090a0b0c0d0e0f10111213"}, npmLockFiles(lock))
}

func FuzzLockFilesNameNothingOutsideACache(f *testing.F) {
	f.Add(goSum + lock)
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range append(goSumFiles(text), npmLockFiles(text)...) {
			assert.True(t, filepath.IsLocal(name), name)
		}
	})
}
