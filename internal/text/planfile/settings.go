package planfile

import (
	"slices"
	"strings"

	"agentgram/internal/wire"
)

// readPlan reads the plan's own settings: in the front matter, at the top of the file and under the title.
func (r *reader) readPlan() error {
	var settings []setting
	for i := range r.frontMatter {
		s, ok := r.settingAt(i, r.frontMatter-1)
		if ok && indentOf(r.lines[i]) == 0 && !bullet().MatchString(r.lines[i]) {
			s.plain = false // other tools keep their own keys here
			settings = append(settings, s)
		}
	}
	r.skip(span{0, r.frontMatter})

	firstStep := r.sections[0].start
	above, text := r.settingsIn(span{r.frontMatter, firstStep})
	settings = append(settings, above...)

	r.plan.Line = 1
	if title, ok := r.title(); ok {
		r.plan.Title = cleanTitle(title.text)
		r.plan.Line = title.start + 1
		r.skip(title.span)

		var below []setting
		below, text = r.settingsIn(span{title.end, firstStep})
		settings = append(settings, below...)
	}
	r.noteLaterSettings(span{text, firstStep})

	for _, s := range settings {
		if err := r.setOnPlan(s); err != nil {
			return err
		}
	}
	return nil
}

// noteLaterSettings points out a setting below the plan's first sentences, where it has no effect.
func (r *reader) noteLaterSettings(text span) {
	for i := text.start; i < text.end; i++ {
		s, ok := r.settingAt(i, text.end)
		if ok && s.plain && slices.Contains([]string{"check", "tags", "workers", "approve"}, s.kind()) {
			r.note(i, "%s is read as text here. A plan's setting goes straight under its title", s.key)
		}
	}
}

func (r *reader) setOnPlan(s setting) (err error) {
	switch s.kind() {
	case "title":
		r.plan.Title = s.value()
	case "check":
		err = setCheck(&r.plan.Check, s)
	case "tags":
		r.plan.Tags, err = wire.CleanTags(append(r.plan.Tags, s.list()...))
	case "workers":
		r.plan.Workers, err = wire.CleanHandles(append(r.plan.Workers, s.list()...))
	case "approve":
		r.plan.Approve, err = yesOrNo(s)
	default:
		r.noteUnknown(s, "a plan's settings are check, tags, workers and approve")
		return nil
	}
	return r.finishSetting(s, err)
}

func (r *reader) readSteps() error {
	for _, step := range r.sections {
		if step.Title == "" {
			return problemAt(step.start, "this step has no title. Write one after the ##")
		}

		step.nameLine = step.start
		settings, next := r.settingsIn(span{step.body, step.end})
		for _, s := range settings {
			if err := r.setOnStep(step, s); err != nil {
				return err
			}
		}
		r.findLaterDependencies(step, next)
	}
	return nil
}

func (r *reader) setOnStep(step *section, s setting) (err error) {
	switch s.kind() {
	case "after":
		s.optional = s.mayBeProse()
		step.dependencies = append(step.dependencies, s)
		return nil
	case "name":
		step.nameLine = s.start
		step.Name, err = wire.CleanStepName(strings.Join(strings.Fields(s.value()), "-"))
	case "check":
		err = setCheck(&step.Check, s)
	case "tags":
		step.Tags, err = wire.CleanTags(append(step.Tags, s.list()...))
	case "priority":
		step.Priority, err = priority(s)
	case "approve", "workers":
		if s.plain {
			return problemAt(s.start, "%s holds for a whole plan. Move it under the plan's title", s.key)
		}
		return nil
	default:
		r.noteUnknown(s, "a step's settings are name, after, check, tags and priority")
		return nil
	}
	return r.finishSetting(s, err)
}

// findLaterDependencies finds "Depends on:" below a step's first sentences. One inside a part of the step, under a
// heading or a checkbox, is about that part.
func (r *reader) findLaterDependencies(step *section, from int) {
	for i := from; i < step.end; i++ {
		line := r.lines[i]
		if !r.literal[i] && (strings.HasPrefix(line, "#") || anyCheckbox().MatchString(line)) {
			return
		}

		s, ok := r.settingAt(i, step.end)
		switch {
		case !ok:
		case s.kind() == "after" && s.key != "after":
			s.optional = true
			step.dependencies = append(step.dependencies, s)
		case s.plain && s.kind() != "":
			r.note(i, "%s is read as text here. A setting goes straight under its heading", s.key)
		}
	}
}

func (r *reader) finishSetting(s setting, err error) error {
	if err != nil {
		return problemAt(s.start, "%s", strings.TrimSuffix(err.Error(), "."))
	}
	r.skip(s.span)
	return nil
}

// noteUnknown points out what may be a misspelt setting.
func (r *reader) noteUnknown(s setting, known string) {
	if s.plain {
		r.note(s.start, "%s is read as text: %s", s.key, known)
	}
}

// setCheck adds to an earlier check, so that none of them is lost.
func setCheck(check *string, s setting) (err error) {
	command := s.command()
	switch {
	case command == "" || strings.EqualFold(command, "none"):
		return nil
	case *check != "":
		command = *check + " && " + command
	}
	*check, err = wire.CleanLine("check", command, wire.MaxCheck)
	return err
}

func yesOrNo(s setting) (bool, error) {
	switch strings.ToLower(s.value()) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, wire.Invalid.Errorf("%s is %s. Write true or false.", s.key, wire.Quote(s.value()))
}

var firstWord = pattern(`[a-z0-9]+`)

// priority also knows the words of other trackers, which may be followed by a remark.
func priority(s setting) (wire.Priority, error) {
	switch firstWord().FindString(strings.ToLower(s.value())) {
	case "high", "highest", "critical", "urgent", "p0", "p1":
		return wire.PriorityHigh, nil
	case "normal", "medium", "p2":
		return "", nil
	case "low", "lowest", "p3", "p4":
		return wire.PriorityLow, nil
	}
	return "", wire.Invalid.Errorf("priority is %s. Write high, normal or low.", wire.Quote(s.value()))
}
