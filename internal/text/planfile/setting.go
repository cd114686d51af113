package planfile

import (
	"strings"
)

// setting is a `key: value` line, with the list or the code under it if it has no value of its own.
type setting struct {
	span
	key    string // in lower case, with spaces between its words
	values []string
	plain  bool // it is written just as this package's own settings are

	// optional marks a dependency that may be prose, such as "Requires: Go 1.22". It counts only if it names steps.
	optional bool
}

var (
	bullet      = pattern(`^\s*(?:[-*+]|\d+[.)])\s+`)
	settingLine = pattern("^([*_`]*)(\\pL[\\pL _-]{0,30}?)([*_`]*)\\s*[:：](.*)$")
	plainKey    = pattern(`^[a-z]+: `)
	codeSpan    = pattern("^`([^`]+)`(?:\\s*(?:,|;|&&|and|then)\\s*)*")
)

// parseSetting reads one line, whatever bullet, quote mark, bold or italics are around it.
func parseSetting(line string) (setting, bool) {
	text := strings.TrimLeft(strings.ReplaceAll(line, "\u00a0", " "), "> \t")
	text = strings.TrimSpace(bullet().ReplaceAllString(text, ""))
	match := settingLine().FindStringSubmatch(text)
	if match == nil {
		return setting{}, false
	}

	opening, closing, value := match[1], match[3], strings.TrimSpace(match[4])
	if opening != "" && closing == "" {
		// The mark closes straight after the colon, or else at the end of the line.
		rest, closed := strings.CutPrefix(match[4], opening)
		if !closed {
			rest = strings.TrimSuffix(value, opening)
		}
		value = strings.TrimSpace(rest)
	}

	words := strings.FieldsFunc(strings.ToLower(match[2]), func(r rune) bool { return strings.ContainsRune(" _-", r) })
	s := setting{key: strings.Join(words, " "), plain: plainKey().MatchString(line)}
	if value != "" && value != "|" && value != "|-" {
		s.values = []string{value}
	}
	return s, true
}

// kind is the setting that a key stands for, or "" for none.
func (s setting) kind() string {
	switch s.key {
	case "name", "title", "check", "tags", "priority", "workers", "approve", "after":
		return s.key
	case "checks":
		return "check"
	case "tag":
		return "tags"
	case "depends on", "dependson", "depends", "blocked by", "blockedby":
		return "after"
	case "dependencies", "dependency", "deps", "needs", "requires", "prerequisites", "prerequisite":
		return "after"
	}
	return ""
}

// mayBeProse tells the keys that plans also use for libraries and tools.
func (s setting) mayBeProse() bool {
	return s.key != "after" && !strings.HasPrefix(s.key, "depends") && !strings.HasPrefix(s.key, "blocked")
}

func (s setting) value() string {
	return unwrap(strings.Join(s.values, ", "), "**", "`", `"`, "'")
}

// list reads values that are separated by commas or spaces.
func (s setting) list() []string {
	separators := ",[]`\"'"
	if !strings.Contains(s.value(), ",") {
		separators += " "
	}
	isSeparator := func(r rune) bool { return strings.ContainsRune(separators, r) }

	var items []string
	for item := range strings.FieldsFuncSeq(s.value(), isSeparator) {
		if !isBlank(item) {
			items = append(items, strings.TrimSpace(item))
		}
	}
	return items
}

// command joins the values into one command line. A value that starts with code ends where the code does.
func (s setting) command() string {
	var commands []string
	for _, value := range s.values {
		if !codeSpan().MatchString(value) {
			commands = append(commands, unwrap(value, `"`, "'"))
		}
		for codeSpan().MatchString(value) {
			match := codeSpan().FindStringSubmatch(value)
			commands = append(commands, strings.TrimSpace(match[1]))
			value = value[len(match[0]):]
		}
	}
	return strings.Join(commands, " && ")
}

// settingsIn reads the run of `key: value` lines with which some lines begin. It returns the line after that run too.
func (d *document) settingsIn(lines span) (found []setting, next int) {
	for next = lines.start; next < lines.end; {
		line := d.lines[next]
		isComment := strings.HasPrefix(strings.TrimSpace(line), "<!--") && strings.Contains(line, "-->")
		if isBlank(line) || isComment {
			next++
			continue
		}

		s, ok := d.settingAt(next, lines.end)
		if !ok {
			break
		}
		found = append(found, s)
		next = s.end
	}
	return found, next
}

func (d *document) settingAt(index, end int) (setting, bool) {
	s, ok := parseSetting(d.lines[index])
	if !ok || d.literal[index] {
		return setting{}, false
	}

	s.span = span{index, index + 1}
	if len(s.values) == 0 {
		d.readValuesBelow(&s, end)
	}
	return s, true
}

// readValuesBelow takes the list, the indented lines or the fenced code under a key as its values.
func (d *document) readValuesBelow(s *setting, end int) {
	key := d.lines[s.start]
	next := s.end
	for next < end && isBlank(d.lines[next]) {
		next++
	}
	if next < end && s.kind() == "check" && fenceLine().MatchString(d.lines[next]) {
		d.readFencedValues(s, next+1, end)
		return
	}

	for ; next < end && !isBlank(d.lines[next]); next++ {
		line := d.lines[next]
		isItem := bullet().MatchString(line) && !bullet().MatchString(key) && !anyCheckbox().MatchString(line)
		inner, _ := parseSetting(line)
		if indentOf(line) <= indentOf(key) && (!isItem || inner.kind() != "") {
			return
		}
		s.values = append(s.values, strings.TrimSpace(bullet().ReplaceAllString(line, "")))
		s.end = next + 1
	}
}

func (d *document) readFencedValues(s *setting, next, end int) {
	command := ""
	for ; next < end && !fenceLine().MatchString(d.lines[next]); next++ {
		line, continues := strings.CutSuffix(strings.TrimSpace(d.lines[next]), `\`)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}

		// A comment would switch off the commands that are joined on after it.
		line, _, _ = strings.Cut(line, " # ")
		command += line
		if !continues {
			s.values = append(s.values, strings.TrimSpace(command))
			command = ""
		}
	}
	s.end = min(next+1, end)
}
