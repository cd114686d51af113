package localpg

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// install writes a pg_dump that only tells its version. These tests are not parallel: a program
// cannot run while another test's child has it open for writing.
func install(t *testing.T, dir, version string) string { return installAs(t, "pg_dump", dir, version) }

func installAs(t *testing.T, name, dir, version string) string {
	path := filepath.Join(dir, "bin", name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\necho 'pg_dump (PostgreSQL) "+version+"'\n"), 0o700))
	return path
}

func TestTheInstalledVersionThatFitsBestIsChosen(t *testing.T) {
	root := t.TempDir()
	install(t, filepath.Join(root, "a"), "14.9")
	v17 := install(t, filepath.Join(root, "b"), "17beta1")
	v16 := install(t, filepath.Join(root, "c"), "16.4 (Debian 16.4-1)")
	f := finder{dirs: []string{filepath.Join(root, "*", "bin")}}

	for want, path := range map[versions]string{
		exactly(16):                     v16,
		anySupported():                  v17,
		{best: 15, least: 15, most: 99}: v16,
	} {
		got, err := f.find(t.Context(), "pg_dump", want)
		require.NoError(t, err)
		assert.Equal(t, path, got)
	}
}

func TestAnInitdbWithNoServerIsPassedOver(t *testing.T) {
	root := t.TempDir()
	installAs(t, "initdb", filepath.Join(root, "libpq"), "18.1")
	installAs(t, "postgres", filepath.Join(root, "postgresql"), "16.4")
	whole := installAs(t, "initdb", filepath.Join(root, "postgresql"), "16.4")

	f := finder{dirs: []string{filepath.Join(root, "*", "bin")}}
	got, err := f.find(t.Context(), "initdb", anySupported())
	require.NoError(t, err)
	assert.Equal(t, whole, got)
}

// The checksums are pinned inside the library, so a local server can only offer what must be refused.
func TestAFailedDownloadSaysWhatToInstall(t *testing.T) {
	for status, reason := range map[int]string{http.StatusOK: "SHA-256 mismatch", http.StatusNotFound: "HTTP 404"} {
		mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.Contains(t, r.URL.Path, "/postgresql-16.")
			w.WriteHeader(status)
			fmt.Fprint(w, "not the published archive")
		}))
		defer mirror.Close()
		cache := t.TempDir()
		f := finder{cache: cache, provider: embedded.DownloadProvider{CacheDir: cache, BaseURL: mirror.URL}}
		_, err := f.find(t.Context(), "pg_dump", exactly(16))
		assert.ErrorContains(t, err, reason)
		assert.ErrorContains(t, err, "apt install postgresql-16")
	}
}

func TestADownloadIsMadeOnceAndOpenedToTheAccountThatRunsIt(t *testing.T) {
	cache := t.TempDir()
	downloads := 0
	dir := filepath.Join(cache, "postgresql-18-checksum", "postgresql-18")
	download := func(_ context.Context, r embedded.BinaryRequest) (*embedded.Installation, error) {
		downloads++
		install(t, dir, string(r.Version))
		return &embedded.Installation{Dir: dir, Release: func() error { return nil }}, nil
	}
	f := finder{cache: cache, provider: embedded.ProviderFunc(download)}

	for range 2 {
		path, err := f.find(t.Context(), "pg_dump", anySupported())
		require.NoError(t, err)
		for ; path != filepath.Dir(cache); path = filepath.Dir(path) {
			info, err := os.Stat(path)
			require.NoError(t, err)
			assert.EqualValues(t, 0o755, info.Mode().Perm(), path)
		}
	}
	assert.Equal(t, 1, downloads)
}
