package wire

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// PlanStep is a step as its plan's author gives it.
type PlanStep struct {
	Name     string
	After    []string // names
	Priority Priority
	Draft

	definition Digest
}

// Plan posts a plan and its steps, all or nothing. With an ID it revises that plan to be this one.
type Plan struct {
	By         Credential
	ID         ID
	Supersedes ID // an earlier plan, which this one ends
	Key        string
	Workers    []string
	Approve    bool
	Steps      []PlanStep
	Draft

	Receipt Receipt
	StepIDs map[string]ID // by name
	TooLate []string      // the names of steps that were changed when they were done already

	definition Digest // of the plan's own text
	retry      retry
}

// Drafts implements Drafter.
func (p *Plan) Drafts() []*Draft {
	drafts := []*Draft{&p.Draft}
	for i := range p.Steps {
		drafts = append(drafts, &p.Steps[i].Draft)
	}
	return drafts
}

var commitPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{7,64}$`) })

func (p *Plan) Clean(policy Policy) error {
	if len(p.Steps) == 0 || len(p.Steps) > MaxSteps {
		return Invalid.Errorf("steps has %d steps. A plan has 1 to %d.", len(p.Steps), MaxSteps)
	}

	f := form{policy: policy}
	f.planText(&p.Text)
	f.key(&p.Key)
	f.repo(&p.Repo)
	p.Base = strings.ToLower(strings.TrimSpace(p.Base))
	f.require(p.Repo == "" || commitPattern().MatchString(p.Base),
		"A plan with a repo is pinned to one commit. Give its hash as base, as git rev-parse prints it.")
	f.require(p.Repo != "" || p.Base == "", "base needs a repo. Give both, or neither.")
	f.require(p.ID == 0 || p.Supersedes == 0, "Give id to revise a plan, or supersedes to replace it, not both.")
	clean(&f, &p.Workers, CleanHandles)
	f.require(len(p.Workers) <= MaxAuthors, "workers names %d handles and the limit is %d.", len(p.Workers), MaxAuthors)
	if f.err != nil {
		return f.err
	}

	if err := p.cleanSteps(policy); err != nil {
		return err
	}
	p.definition = digest(p.Title, p.Body, p.Check)

	// A run that was cut short may be taken up days later, and must not post its plan again.
	p.retry = retry{key: p.By.keyDigest(p.Key), fingerprint: p.fingerprint(), lasting: true}
	return nil
}

// planText cleans what a plan and a step both have. A missing body is the title again.
func (f *form) planText(text *Text) {
	f.line("title", &text.Title, MaxLine)
	f.require(text.Title != "", "title is blank. Write one line that says what it is about.")
	f.optionalText("body", &text.Body, f.policy.Limits.MaxBody())
	text.Body = cmp.Or(text.Body, text.Title)
	f.tags(&text.Tags)
	f.line("check", &text.Check, MaxCheck)
}

func (p *Plan) cleanSteps(policy Policy) error {
	after := map[string][]string{}
	for i := range p.Steps {
		step := &p.Steps[i]
		if err := p.cleanStep(policy, step); err != nil {
			return Invalid.Errorf("In step %d: %v", i+1, err)
		}
		if _, repeated := after[step.Name]; repeated {
			return Invalid.Errorf("Two steps are called %s. Give each its own name.", step.Name)
		}
		after[step.Name] = step.After
	}

	for _, step := range p.Steps {
		path := findPath(step.After, step.Name, func(name string) []string { return after[name] })
		if path != nil {
			return Invalid.Errorf("The steps form a cycle: %s after %s. Remove one of these links.",
				step.Name, strings.Join(path, " after "))
		}
	}
	return nil
}

func (p *Plan) cleanStep(policy Policy, step *PlanStep) error {
	f := form{policy: policy}
	f.screen("name", step.Name)
	clean(&f, &step.Name, CleanStepName)
	f.planText(&step.Text)
	f.priority(&step.Priority)

	step.After = slices.Clone(step.After)
	for i := range step.After {
		clean(&f, &step.After[i], CleanStepName)
	}
	slices.Sort(step.After)
	step.After = slices.Compact(step.After)

	if len(step.Tags) == 0 {
		step.Tags = p.Tags
	}
	step.Repo = p.Repo
	step.Base = p.Base
	step.StepName = step.Name
	step.definition = digest(step.Name, step.Title, step.Body, step.Check, string(step.Priority),
		strings.Join(step.Tags, ","), strings.Join(step.After, ","))
	return f.err
}

func (p *Plan) fingerprint() Digest {
	parts := []string{"plan", p.Title, p.Body, p.Check, p.Repo, p.Base, strconv.FormatBool(p.Approve),
		strings.Join(p.Tags, ","), strings.Join(p.Workers, ",")}
	for _, step := range p.Steps {
		parts = append(parts, strconv.FormatInt(int64(step.definition), 10))
	}
	return p.By.digest(parts...)
}

func (p *Plan) Needs(n *Needs) {
	n.caller(p.By, p.ID, p.Supersedes)
	n.WholePlans = true
	n.Retries = append(n.Retries, p.retry.lookup())
	n.Meters = append(n.Meters, p.meters(true, len(p.Steps))...)
	n.mentionedIn(&p.Draft)
}

// meters are what a plan costs: one post for its text, and one step for each step.
func (p *Plan) meters(newText bool, steps int) []Meter {
	meters := slices.Repeat([]Meter{p.By.meter(LimitSteps)}, steps)
	if newText {
		meters = append(meters, p.By.meter(LimitPosts))
	}
	return meters
}

func (p *Plan) Apply(l *Ledger) error {
	if err := l.admit(p.By); err != nil {
		return err
	}

	apply := p.create
	if p.ID != 0 {
		apply = p.revise
	}
	if err := apply(l); err != nil {
		return err
	}

	live := l.stepsByName(l.posts[p.Receipt.ID])
	p.StepIDs = map[string]ID{}
	p.TooLate = nil
	for _, step := range p.Steps {
		found := live[nameDigest(step.Name)]
		if found == nil {
			continue
		}

		p.StepIDs[step.Name] = found.ID
		if p.ID != 0 && found.Task.Definition != step.definition {
			p.TooLate = append(p.TooLate, step.Name)
		}
	}
	return nil
}

func (p *Plan) create(l *Ledger) error {
	repeated, err := l.answerRepeat(p.retry, &p.Receipt)
	if repeated || err != nil {
		return err
	}
	if err := p.checkAfter(nil); err != nil {
		return err
	}
	if err := p.maySupersede(l); err != nil {
		return err
	}
	if err := l.charge(p.meters(true, len(p.Steps))...); err != nil {
		return err
	}

	plan := p.By.newTask(&p.Draft, ModePlan, DefaultLeaseMinutes)
	plan.Task.Definition = p.definition
	plan.Task.PlanTerms = PlanTerms{Base: baseDigest(p.Text), Workers: p.Workers, Approve: p.Approve}
	plan.Supersedes = p.Supersedes
	l.write(plan, nil, p.retry)
	l.notifyOfPost(Posted, plan)

	p.placeSteps(l, plan, map[Digest]*Record{})
	if old := l.posts[p.Supersedes]; old != nil {
		l.replacePlan(old, plan)
	}
	p.Receipt = Receipt{ID: plan.ID}
	return nil
}

// checkAfter refuses a step that comes after one which is neither given nor done already.
func (p *Plan) checkAfter(earlier map[Digest]*Record) error {
	given := map[string]bool{}
	for _, step := range p.Steps {
		given[step.Name] = true
	}

	for _, step := range p.Steps {
		for _, name := range step.After {
			old := earlier[nameDigest(name)]
			if !given[name] && (old == nil || old.Task.State != StateDone) {
				return Invalid.Errorf(
					"The step %s comes after %s, and the plan has no step of that name.",
					step.Name,
					name,
				)
			}
		}
	}
	return nil
}

func nameDigest(name string) Digest { return digest("step", name) }

// baseDigest stands for a repository and a commit in it. It is zero without a repository.
func baseDigest(text Text) Digest {
	if text.Repo == "" {
		return 0
	}
	return digest(RepoKey(text.Repo), text.Base)
}
