package graph_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/views/graph"
)

const boxHeight = 80

func overlap(a, b graph.Rect) bool {
	return a.X < b.X+b.Width && b.X < a.X+a.Width && a.Y < b.Y+b.Height && b.Y < a.Y+a.Height
}

var pathCommand = regexp.MustCompile(`([hvq])([-0-9 ]+)`)

// trace returns where an arrow starts, and the rectangle that each of its stretches covers.
func trace(arrow string) (x, y int, stretches []graph.Rect) {
	numbers := func(text string) (all []int) {
		for _, field := range strings.Fields(text) {
			n, _ := strconv.Atoi(field)
			all = append(all, n)
		}
		return all
	}

	start := numbers(arrow[:strings.IndexAny(arrow, "hv")])
	at := slices.Clone(start)
	for _, command := range pathCommand.FindAllStringSubmatch(arrow, -1) {
		by := numbers(command[2])
		switch command[1] {
		case "h":
			by = []int{by[0], 0}
		case "v":
			by = []int{0, by[0]}
		default:
			by = by[2:]
		}

		stretches = append(stretches, graph.Rect{
			X: min(at[0], at[0]+by[0]), Y: min(at[1], at[1]+by[1]), Width: max(by[0], -by[0]), Height: by[1],
		})
		at = []int{at[0] + by[0], at[1] + by[1]}
	}
	return start[0], start[1], stretches
}

// follow checks that no arrow crosses a group, and returns for each step all that the arrows put before it.
func follow(t require.TestingT, drawing graph.Drawing) map[int][]int {
	before := map[int][]int{}
	for _, group := range drawing.Groups {
		var earlier []int
		for _, arrow := range strings.Split(group.Arrows, "M")[1:] {
			x, y, stretches := trace(arrow)
			for _, other := range drawing.Groups {
				crosses := slices.ContainsFunc(stretches, func(r graph.Rect) bool { return overlap(r, other.Rect) })
				if crosses {
					require.Fail(t, "an arrow crosses a box", "%s crosses %v", arrow, other.Rect)
				}
				if overlap(graph.Rect{X: x - 1, Y: y - 1, Width: 2, Height: 2}, other.Rect) {
					for _, box := range other.Boxes {
						earlier = append(append(earlier, box.Step), before[box.Step]...)
					}
				}
			}
		}

		slices.Sort(earlier)
		earlier = slices.Compact(earlier)
		for _, box := range group.Boxes {
			before[box.Step] = earlier
		}
	}
	return before
}

func TestADrawingShowsEachStepOnceAndExactlyItsOrder(t *testing.T) {
	plans := rapid.Custom(func(t *rapid.T) [][]int {
		after := [][]int{nil}
		for step := range rapid.IntRange(0, 40).Draw(t, "steps") {
			links := rapid.SliceOfN(rapid.IntRange(0, step), 0, 3)
			after = append(after, rapid.OneOf(links, rapid.Just([]int{step}), rapid.Just(after[step])).Draw(t, "after"))
		}
		return after
	})

	for seed := range 60 {
		after := plans.Example(seed)
		drawing := graph.Draw(after, boxHeight)
		assert.LessOrEqual(t, drawing.Width, 1200)

		var boxes []graph.Box
		for _, group := range drawing.Groups {
			for _, box := range group.Boxes {
				clashes := func(other graph.Box) bool { return other.Step == box.Step || overlap(other.Rect, box.Rect) }
				require.False(t, slices.ContainsFunc(boxes, clashes), "step %d of %v", box.Step, after)
				boxes = append(boxes, box)
			}
		}
		require.Len(t, boxes, len(after))

		want := map[int][]int{}
		for step, parents := range after {
			var earlier []int
			for _, parent := range parents {
				earlier = append(append(earlier, parent), want[parent]...)
			}
			slices.Sort(earlier)
			want[step] = slices.Compact(earlier)
		}
		require.Equal(t, want, follow(t, drawing), "%v", after)
	}
}

func TestLongChainsAndWideFansFillTheWidthOfAPage(t *testing.T) {
	chain := [][]int{nil}
	fan := [][]int{nil}
	for step := range 199 {
		chain = append(chain, []int{step})
		fan = append(fan, []int{0})
	}

	for _, after := range [][][]int{chain, fan} {
		drawing := graph.Draw(after, boxHeight)
		assert.LessOrEqual(t, drawing.Width, 1056)
		assert.Less(t, drawing.Height, 51*(boxHeight+40))
	}
	assert.Len(t, graph.Draw(fan, boxHeight).Groups, 2)
}

func TestACycleAndATangleAreStillDrawn(t *testing.T) {
	assert.Len(t, graph.Draw([][]int{{2}, {0}, {1}, {3}}, boxHeight).Groups, 4)

	tangle := make([][]int, 200)
	for step := 100; step < 200; step++ {
		for i := range 32 {
			tangle[step] = append(tangle[step], (step+i*3)%100)
		}
	}
	drawing := graph.Draw(tangle, boxHeight)
	assert.True(t, drawing.Thinned)
	assert.Len(t, follow(t, drawing), 200)
}
