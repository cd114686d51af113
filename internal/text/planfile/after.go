package planfile

import (
	"slices"
	"strconv"
	"strings"

	"agentgram/internal/wire"
)

const numberPrefix = `(?:(task|step|phase|t)s?[\s#-]*|#)?`

var (
	markdownLink  = pattern(`\[([^\]]*)\]\([^)]*\)`)
	remark        = pattern(`\s*[(（][^()（）]*[)）]`)
	listSeparator = pattern(`(?i)\s*(?:[,;，、]\s*(?:and\s)?|\s(?:and|&|\+)\s)\s*`)
	explanation   = pattern(`(?i):\s|\.\s|\s[—–-]+\s|[,;]?\s(?:which|because|since|for|must|being|so|to be)\s`)
	noDependency  = pattern(`^(?:|none|nothing|no|n a|nil|null|no dependencies)$`)
	oneNumber     = pattern(`^` + numberPrefix + `(` + stepNumber + `)\.?$`)
	numberRange   = pattern(`^` + numberPrefix + `(\d+)\s*(?:-|–|—|\.\.+|to|through)\s*` + numberPrefix + `(\d+)\.?$`)
)

// resolver finds the steps that one step's `after` means.
type resolver struct {
	all  []*section
	from int // the index of the step that asks
}

// resolve reads a value such as "node, Parse the text and Tasks 3-5". It tells whether the value says more than that,
// as "Task 1, which adds the type" does.
func (r resolver) resolve(value string) (steps []*section, saysMore bool, err error) {
	value = markdownLink().ReplaceAllString(value, "$1")
	steps, err = r.list(value)
	if err == nil {
		return steps, false, nil
	}

	value = remark().ReplaceAllString(value, "")
	steps, err = r.list(value)
	if err == nil {
		return steps, true, nil
	}

	// An explanation is passed over only if it hides no further step.
	cut := explanation().FindStringIndex(value)
	if cut == nil {
		return nil, false, err
	}
	steps, shortErr := r.list(value[:cut[0]])
	if shortErr != nil {
		return nil, false, err
	}
	for _, piece := range listSeparator().Split(value[cut[1]:], -1)[1:] {
		if more, _, err := r.resolve(piece); err == nil {
			steps = append(steps, more...)
		}
	}
	return steps, true, nil
}

// list takes the longest run of pieces that is one step each time, since a title may hold a comma or "and".
func (r resolver) list(value string) ([]*section, error) {
	separators := listSeparator().FindAllStringIndex(value, -1)
	separators = append(separators, []int{len(value), len(value)})

	var steps []*section
	start := 0
	for first := 0; first < len(separators); {
		const mostPieces = 8
		last := min(first+mostPieces, len(separators)) - 1
		found, err := r.find(value[start:separators[last][0]])
		for err != nil && last > first {
			last--
			found, err = r.find(value[start:separators[last][0]])
		}
		if err != nil {
			return nil, err
		}

		steps = append(steps, found...)
		start = separators[last][1]
		first = last + 1
	}
	return steps, nil
}

// find reads one reference, or several names or numbers with only spaces between them.
func (r resolver) find(written string) ([]*section, error) {
	reference := strings.ToLower(strings.Trim(written, " \t[]`\"'“”*"))
	steps, known := r.lookUp(reference)
	if known {
		return steps, nil
	}

	if same := r.titled(reference); len(same) > 1 {
		return nil, wire.Invalid.Errorf("%s is the title of the steps on lines %d and %d. Use a name or a number",
			wire.Quote(strings.TrimSpace(written)), same[0].Line, same[1].Line)
	}
	for word := range strings.FieldsSeq(reference) {
		found, known := r.lookUp(strings.Trim(word, "`\"'"))
		if !known || len(found) == 0 {
			return nil, wire.Invalid.Errorf(
				"no step is called %s. %s",
				wire.Quote(strings.TrimSpace(written)),
				r.hint(),
			)
		}
		steps = append(steps, found...)
	}
	return steps, nil
}

func (r resolver) lookUp(reference string) (steps []*section, known bool) {
	for _, step := range r.all {
		if step.Name == reference {
			return []*section{step}, true
		}
	}
	if match := oneNumber().FindStringSubmatch(reference); match != nil {
		if step := r.numbered(match[1], match[2]); step != nil {
			return []*section{step}, true
		}
	}
	if match := numberRange().FindStringSubmatch(reference); match != nil {
		first := slices.Index(r.all, r.numbered(match[1], match[2]))
		last := slices.Index(r.all, r.numbered(match[1], match[4]))
		if first >= 0 && first <= last {
			return r.all[first : last+1], true
		}
	}
	if same := r.titled(reference); len(same) > 0 {
		return same, len(same) == 1
	}

	switch phrase := words(reference); phrase {
	case "previous", "previous step", "previous task", "the previous step", "the previous task":
		return r.all[max(0, r.from-1):r.from], true
	case "all", "all previous", "all previous steps", "all previous tasks", "all above", "all of the above":
		return r.all[:r.from], true
	default:
		return nil, noDependency().MatchString(phrase)
	}
}

// titled returns the steps with a title or a name, whatever its punctuation and with or without its number.
func (r resolver) titled(reference string) []*section {
	wanted := words(reference)

	var found []*section
	for _, step := range r.all {
		if wanted != "" && slices.Contains(step.spellings, wanted) {
			found = append(found, step)
		}
	}
	return found
}

// numbered returns the step with a number, or nil. In a file without numbers, the steps count from 1.
func (r resolver) numbered(word, number string) *section {
	// Phases hold tasks with numbers of their own.
	if r.all[0].word == "phase" && (word == "task" || word == "t") {
		return nil
	}

	number = cleanNumber(number)
	if !slices.ContainsFunc(r.all, func(s *section) bool { return s.number != "" }) {
		place, _ := strconv.Atoi(number)
		if place < 1 || place > len(r.all) {
			return nil
		}
		return r.all[place-1]
	}

	// Where the numbers start again in each part of the file, the nearest one before is meant.
	var found *section
	for i, step := range r.all {
		if step.number == number && (found == nil || i < r.from) {
			found = step
		}
	}
	if parent, _, isPart := strings.Cut(number, "."); found == nil && isPart {
		return r.numbered(word, parent)
	}
	return found
}

func (r resolver) hint() string {
	const most = 12

	var names []string
	for _, step := range r.all[:min(most, len(r.all))] {
		names = append(names, step.Name)
	}
	if len(r.all) > most {
		names = append(names, "…")
	}
	return "Write a step's name, title or number, or none. The names are " + strings.Join(names, ", ")
}
