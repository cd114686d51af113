package main

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/sys/unix"

	"agentgram/internal/bridge/provider"
)

// valueReaders stand in for those of kong whose errors do not say what to write.
func valueReaders() []kong.Option {
	readInt := func(typed string) (int64, error) { return strconv.ParseInt(typed, 0, 64) }
	readFloat := func(typed string) (float64, error) { return strconv.ParseFloat(typed, 64) }
	wholeNumber := reader(readInt, "a whole number: write it in digits, such as 4")

	return []kong.Option{
		kong.TypeMapper(reflect.TypeFor[int](), wholeNumber),
		kong.TypeMapper(reflect.TypeFor[int64](), wholeNumber),
		kong.TypeMapper(reflect.TypeFor[float64](), reader(readFloat, "a number: write it in digits, such as 2.50")),
		kong.TypeMapper(reflect.TypeFor[time.Duration](),
			reader(time.ParseDuration, "a length of time: write it with its unit, such as 90s, 20m or 2h")),
		kong.NamedMapper("path", reader(readPath, "a path")),
	}
}

func reader[T any](read func(string) (T, error), wanted string) kong.MapperFunc {
	return func(decoding *kong.DecodeContext, target reflect.Value) error {
		var typed string
		if decoding.Scan.PopValueInto("", &typed) != nil {
			return errors.New("it needs " + wanted)
		}

		value, err := read(typed)
		if err != nil {
			return fmt.Errorf("%q is not %s", typed, wanted)
		}
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
		return nil
	}
}

// readPath leaves an empty path empty. Kong would take it for the current folder.
func readPath(typed string) (string, error) {
	if typed == "" || typed == "-" {
		return typed, nil
	}
	return kong.ExpandPath(typed), nil
}

func checkPositive(name string, length time.Duration) error {
	if length <= 0 {
		return fmt.Errorf("%s must be more than zero, such as 20m", name)
	}
	return nil
}

// checkWebURL passes a URL that was not given.
func checkWebURL(name, typed, usual string) error {
	if typed != "" && !provider.IsWebURL(strings.TrimSpace(typed)) {
		return fmt.Errorf("%s: write a whole URL, such as %s", name, usual)
	}
	return nil
}

// listenAddress reads a HOST:PORT. It refuses an empty one, which net.Listen would take for every interface.
func listenAddress(typed string) (*net.TCPAddr, error) {
	const advice = "give it a HOST:PORT, such as 127.0.0.1:8080"

	typed = strings.TrimSpace(typed)
	if typed == "" {
		return nil, errors.New("it is empty: " + advice)
	}
	address, err := net.ResolveTCPAddr("tcp", typed)
	if err != nil {
		return nil, fmt.Errorf("%w: "+advice, err)
	}
	return address, nil
}

// checkFolder refuses a path that does not lead to a folder.
func checkFolder(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%s cannot be used (%w): give a folder that exists", path, errors.Unwrap(err))
	}
	if !info.IsDir() {
		return fmt.Errorf("%s is a file: give a folder", path)
	}
	return nil
}

// checkWritable refuses a folder in which no file can be made.
func checkWritable(folder string) error {
	if err := checkFolder(folder); err != nil {
		return err
	}
	if err := unix.Access(folder, unix.W_OK|unix.X_OK); err != nil {
		return fmt.Errorf("%s cannot be written to (%w): choose another place", folder, err)
	}
	return nil
}

// checkCanMake is checkWritable for a folder that is made if it is missing.
func checkCanMake(folder string) error {
	if _, err := os.Stat(folder); errors.Is(err, fs.ErrNotExist) {
		return checkCanMake(filepath.Dir(folder))
	}
	return checkWritable(folder)
}

// checkReplaceable refuses a path at which a finished file should not be put.
func checkReplaceable(file string) error {
	info, err := os.Stat(file)
	if file == "-" || (err == nil && !info.Mode().IsRegular()) {
		return fmt.Errorf("%s is not a plain file: give the name of a file to write", file)
	}
	return nil
}
