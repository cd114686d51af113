package main

import (
	"bytes"
	"fmt"
)

// failure ends the run: a benchmark that got a wrong answer has nothing to report.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func expect(ok bool, format string, args ...any) {
	if !ok {
		check(fmt.Errorf(format, args...))
	}
}

// expectIn checks an answer without parsing it.
func expectIn(body []byte, part string) {
	if !bytes.Contains(body, []byte(part)) {
		check(fmt.Errorf("expected %s in %.300s", part, body))
	}
}

// containing is the check that an answer holds the part.
func containing(part string) func([]byte) {
	return func(answer []byte) { expectIn(answer, part) }
}
