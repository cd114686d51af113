package planfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"agentgram/internal/wire"
)

// section is the part of the file that makes one step.
type section struct {
	Step
	span       // with its heading
	body   int // the first line after its heading
	indent int
	level  int // of its heading

	word   string // task, step or phase, if its heading has one
	number string // as the file writes it, or "" for none
	ticked bool

	nameLine     int      // where it is given a name, or else its heading
	spellings    []string // the words by which another step can refer to it
	dependencies []setting
	links        []link
}

const (
	stepNumber  = `\d+(?:\.\d+)*[a-z]?`
	afterNumber = `(?:[\s*_:.)\]：—–-]+|$)`
)

var (
	numberedHeading = pattern(`(?i)^(?:\[[ x]\]|[^\pL\pN])*(task|step|phase)[\s\pZ#:-]*(` + stepNumber + `)` +
		`(?:[^\pL\pN]|$)`)
	titleSeparator   = pattern(`^[\s\pZ*_:.)\]：—–-]+`)
	leadingNumber    = pattern(`^(\d+)[.):]\s+`)
	anyCheckbox      = pattern(`^\s*(?:[-*+]|\d+[.)])\s+\[.?\]`)
	orderedCheckbox  = pattern(`^\s*(\d+)[.)]\s+\[(.?)\]\*?\s+(.*)$`)
	numberedCheckbox = pattern(`(?i)^\s*[-*+]\s+\[(.?)\]\\?\*?\s+[*_]*(?:task\s*|step\s*|t)?(` + stepNumber + `)` +
		afterNumber + `(.*)$`)
)

// title returns the heading that names the plan: the first, if it is the only one of level 1 or is no step.
func (d *document) title() (heading, bool) {
	if len(d.headings) == 0 || d.headings[0].level != 1 {
		return heading{}, false
	}
	first := d.headings[0]
	alone := !slices.ContainsFunc(d.headings[1:], func(h heading) bool { return h.level == 1 })
	return first, alone || !numberedHeading().MatchString(first.text)
}

// findSections takes the first layout that has steps.
func (r *reader) findSections() error {
	for _, layout := range []func() []*section{r.numberedHeadings, r.numberedCheckboxes, r.secondLevelHeadings} {
		r.sections = layout()
		if len(r.sections) > 0 {
			break
		}
	}
	if err := r.refuseHiddenSteps(); err != nil {
		return err
	}

	var open []*section
	for _, s := range r.sections {
		s.Line = s.start + 1
		r.skip(span{s.start, s.body})
		if !s.ticked {
			open = append(open, s)
		}
	}

	switch {
	case len(r.sections) == 0:
		return problemAt(0, "the file has no steps. Start each with a heading such as \"## Add the parser\" "+
			"or \"### Task 1: Add the parser\", or with a checkbox such as \"- [ ] 1. Add the parser\"")
	case len(open) == 0:
		return problemAt(r.sections[0].start, "every step is ticked, so the file has no steps left to do")
	case len(open) > wire.MaxSteps:
		return problemAt(open[wire.MaxSteps].start, "a plan has at most %d steps, and this one has %d. "+
			"Move the steps from here on to another file", wire.MaxSteps, len(open))
	}
	return nil
}

// headingSection runs from a heading to the next one that is not below it.
func (d *document) headingSection(index int) *section {
	h := d.headings[index]
	s := &section{span: span{h.start, len(d.lines)}, body: h.end, level: h.level}
	for _, later := range d.headings[index+1:] {
		if later.level <= h.level {
			s.end = later.start
			break
		}
	}
	return s
}

func (d *document) numberedHeadings() []*section {
	_, hasTitle := d.title()

	var found []*section
	for i, h := range d.headings {
		match := numberedHeading().FindStringSubmatchIndex(h.text)
		inside := len(found) > 0 && h.start < found[len(found)-1].end
		if match == nil || inside || (i == 0 && hasTitle) {
			continue
		}

		s := d.headingSection(i)
		s.word = strings.ToLower(h.text[match[2]:match[3]])
		s.number = cleanNumber(h.text[match[4]:match[5]])
		rest := titleSeparator().ReplaceAllString(h.text[match[5]:], "")
		s.Title = cmp.Or(cleanTitle(rest), h.text[match[2]:match[5]])
		found = append(found, s)
	}
	return withoutMentions(found)
}

// withoutMentions drops the deeper headings of other sections, such as "Phase 1" under "Timeline".
// One that only continues the numbering at another level is a step.
func withoutMentions(found []*section) []*section {
	if len(found) == 0 {
		return nil
	}

	outermost := slices.MinFunc(found, func(a, b *section) int { return a.level - b.level })
	numbers := map[string]bool{}
	for _, s := range found {
		if s.level == outermost.level {
			numbers[s.number] = true
		}
	}
	return slices.DeleteFunc(found, func(s *section) bool {
		return s.level > outermost.level && (s.word != outermost.word || numbers[s.number])
	})
}

func (d *document) numberedCheckboxes() []*section {
	var found []*section
	for _, item := range d.items {
		s := checkboxSection(d.lines[item.start])
		if s == nil {
			continue
		}

		// Kiro often writes 2.1 without an indent. It is still a part of 2.
		if len(found) > 0 {
			parent := found[len(found)-1]
			if parent.end == item.start && strings.HasPrefix(s.number, parent.number+".") {
				parent.end = item.end
				parent.indent = 0
				continue
			}
		}

		s.span = item
		s.body = item.start + 1
		s.indent = strings.Index(d.lines[item.start], "[")
		found = append(found, s)
	}
	return found
}

// checkboxSection returns nil unless the line is a numbered checkbox.
func checkboxSection(line string) *section {
	line = strings.ReplaceAll(line, "\u00a0", " ")

	var mark, number, title string
	if match := numberedCheckbox().FindStringSubmatch(line); match != nil {
		mark, number, title = match[1], match[2], match[3]
	} else if match := orderedCheckbox().FindStringSubmatch(line); match != nil {
		number, mark, title = match[1], match[2], match[3]
	} else {
		return nil
	}

	s := &section{number: cleanNumber(number), ticked: strings.EqualFold(mark, "x")}
	s.Title = cmp.Or(cleanTitle(title), "Step "+s.number)
	return s
}

func (d *document) secondLevelHeadings() []*section {
	var found []*section
	for i, h := range d.headings {
		if h.level != 2 {
			continue
		}

		s := d.headingSection(i)
		title := cleanTitle(h.text)
		if match := leadingNumber().FindStringSubmatch(title); match != nil {
			s.number = cleanNumber(match[1])
			title = title[len(match[0]):]
		}
		s.Title = title
		found = append(found, s)
	}
	return found
}

// cleanNumber makes 007 and 7 the same number.
func cleanNumber(number string) string {
	if n, err := strconv.Atoi(number); err == nil {
		return strconv.Itoa(n)
	}
	return strings.ToLower(number)
}

// cleanTitle drops bold around a title, and the half of it that is left when the number is cut off.
func cleanTitle(title string) string {
	title = strings.Join(strings.Fields(title), " ")
	if strings.Count(title, "**") == 1 && !strings.Contains(title, "/**") {
		return strings.TrimSpace(strings.Replace(title, "**", "", 1))
	}
	return strings.TrimSpace(unwrap(title, "**"))
}

// unwrap drops a mark that is at both ends of the text and nowhere else.
func unwrap(text string, marks ...string) string {
	for _, mark := range marks {
		inner, opened := strings.CutPrefix(text, mark)
		inner, closed := strings.CutSuffix(inner, mark)
		if opened && closed && !strings.Contains(inner, mark) {
			text = inner
		}
	}
	return text
}
