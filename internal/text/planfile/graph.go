package planfile

import (
	"slices"
	"strings"
)

// link is one dependency, and the line that states it.
type link struct {
	to   *section
	line int
}

// linkSteps works out what each step comes after.
func (r *reader) linkSteps() error {
	for _, step := range r.sections {
		step.spellings = []string{words(step.Title), words(step.Name),
			words(step.word + " " + step.number + " " + step.Title)}
	}

	r.plan.InOrder = true
	for i, step := range r.sections {
		for _, dependency := range step.dependencies {
			if err := r.addLinks(i, dependency); err != nil {
				return err
			}
		}
	}

	var previous *section
	for _, step := range r.sections {
		if step.ticked {
			continue
		}
		if r.plan.InOrder && previous != nil {
			step.links = []link{{previous, step.start}}
		}
		for _, l := range step.links {
			step.After = append(step.After, l.to.Name)
		}
		previous = step
	}
	return nil
}

func (r *reader) addLinks(index int, dependency setting) error {
	step := r.sections[index]

	var before []*section
	isText := dependency.optional && !dependency.plain
	for _, value := range dependency.values {
		found, saysMore, err := resolver{r.sections, index}.resolve(value)
		switch {
		case err != nil && step.ticked:
			return nil
		case err != nil && dependency.optional:
			r.note(dependency.start, "%s is read as text, since it names something that is no step", dependency.key)
			isText = true
			continue
		case err != nil:
			return problemAt(dependency.start, "%v", err)
		}

		before = append(before, found...)
		isText = isText || saysMore
		r.plan.InOrder = false
	}
	if !isText {
		r.skip(dependency.span)
	}

	for _, other := range before {
		known := slices.ContainsFunc(step.links, func(l link) bool { return l.to == other })
		ownPart := other == step && dependency.optional
		if !known && !ownPart && !other.ticked {
			step.links = append(step.links, link{other, dependency.start})
		}
	}
	return nil
}

func (r *reader) refuseCycles() error {
	cleared := map[*section]bool{}
	var path []*section

	var visit func(step *section) error
	visit = func(step *section) error {
		path = append(path, step)
		for _, l := range step.links {
			if first := slices.Index(path, l.to); first >= 0 {
				return cycle(l.line, append([]*section{step}, path[first:]...))
			}
			if cleared[l.to] {
				continue
			}
			if err := visit(l.to); err != nil {
				return err
			}
		}
		path = path[:len(path)-1]
		cleared[step] = true
		return nil
	}

	for _, step := range r.sections {
		if err := visit(step); err != nil {
			return err
		}
	}
	return nil
}

func cycle(line int, path []*section) error {
	var names []string
	for _, step := range path {
		names = append(names, step.Name)
	}
	return problemAt(line, "the steps form a cycle: %s. Remove one of these links", strings.Join(names, " after "))
}

// Rounds says for each step, by name, how long the longest chain is that ends with it. Steps of round 1 start at once.
func (p Plan) Rounds() map[string]int {
	after := map[string][]string{}
	for _, step := range p.Steps {
		after[step.Name] = step.After
	}

	rounds := map[string]int{}
	var round func(name string) int
	round = func(name string) int {
		if rounds[name] == 0 {
			latest := 0
			for _, earlier := range after[name] {
				latest = max(latest, round(earlier))
			}
			rounds[name] = latest + 1
		}
		return rounds[name]
	}

	for _, step := range p.Steps {
		round(step.Name)
	}
	return rounds
}
