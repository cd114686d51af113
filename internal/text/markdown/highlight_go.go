package markdown

import (
	"go/scanner"
	gotoken "go/token"
	"strings"
)

// splitGo uses Go's own scanner, which needs no rules file and takes linear time.
func splitGo(code string) []token {
	file := gotoken.NewFileSet().AddFile("", -1, len(code))
	var s scanner.Scanner
	s.Init(file, []byte(code), nil, scanner.ScanComments)

	var tokens []token
	done := 0
	for {
		pos, kind, literal := s.Scan()
		if kind == gotoken.EOF {
			return append(tokens, token{text: code[done:]})
		}

		start := file.Offset(pos)
		rest, whole := strings.CutPrefix(code[start:], literal) // the scanner drops carriage returns
		class := goClass(kind, literal, rest)
		if class != "" && whole && start >= done {
			tokens = append(tokens, token{text: code[done:start]}, token{class, literal})
			done = start + len(literal)
		}
	}
}

func goClass(kind gotoken.Token, literal, rest string) string {
	switch kind {
	case gotoken.COMMENT:
		return "c"
	case gotoken.STRING, gotoken.CHAR:
		return "s"
	case gotoken.INT, gotoken.FLOAT, gotoken.IMAG:
		return "m"
	case gotoken.IDENT:
		return goNameClass(literal, strings.HasPrefix(rest, "("))
	}
	if kind.IsKeyword() {
		return "k"
	}
	return ""
}

func goNameClass(name string, called bool) string {
	switch name {
	case "true", "false", "nil", "iota":
		return "k"
	case "any", "bool", "byte", "comparable", "complex64", "complex128", "error", "float32", "float64",
		"rune", "string",
		"int", "int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64", "uintptr":
		return "kt"
	}
	if called {
		return "nf"
	}
	return ""
}
