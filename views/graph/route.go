package graph

import "slices"

// An arrow leaves the bottom of a box, turns into a track of the gap under its row, and turns down to its goal. One
// that passes other rows does so in a trunk, which runs between their boxes or beside them.
const (
	trackSpacing = 9
	gapPadding   = 14 // above the first track, and a little more under the last for an arrow's head
	clearance    = 9  // between a trunk and a box
	trunkSpacing = 7
	widestMargin = 72 // for trunks beside the rows; past it they share a line
	portShift    = 21
)

// bundle is the arrows from nodes that all have the same children. They can share a line without misleading.
type bundle struct {
	from, to []*node
	trunk    int         // its X, if the bundle is in several gaps
	tracks   map[int]int // by gap
}

// trunk is a vertical line from one gap to a later one.
type trunk struct{ x, first, last int }

// span is a stretch from left to right.
type span struct{ left, right int }

// gap is the room under a row.
type gap struct {
	top    int
	tracks [][]span // what is taken of each
}

func (g *gap) height() int { return 2*gapPadding + 4 + max(0, len(g.tracks)-1)*trackSpacing }

// take finds a track on which a span touches no other.
func (g *gap) take(s span) int {
	touches := func(other span) bool { return s.left <= other.right+clearance && other.left <= s.right+clearance }
	track := slices.IndexFunc(g.tracks, func(taken []span) bool { return !slices.ContainsFunc(taken, touches) })
	if track < 0 {
		track = len(g.tracks)
		g.tracks = append(g.tracks, nil)
	}

	g.tracks[track] = append(g.tracks[track], s)
	return track
}

type routes struct {
	rows     [][]*node
	gaps     []gap
	trunks   []trunk
	bundleOf map[*node]*bundle // by the node that it leaves
}

func route(rows [][]*node) *routes {
	r := &routes{rows: rows, gaps: make([]gap, len(rows)), bundleOf: map[*node]*bundle{}}
	for _, b := range r.makeBundles() {
		r.lay(b)
	}
	return r
}

func (r *routes) makeBundles() []*bundle {
	nodes := slices.Concat(r.rows...)
	goals := map[*node][]*node{}
	for _, n := range nodes {
		for _, parent := range n.drawnParents() {
			if !n.inLine {
				goals[parent] = append(goals[parent], n)
			}
		}
	}

	var bundles []*bundle
	for _, n := range nodes {
		to := goals[n]
		if len(to) == 0 {
			continue
		}

		i := slices.IndexFunc(bundles, func(b *bundle) bool { return slices.Equal(b.to, to) })
		if i < 0 {
			i = len(bundles)
			bundles = append(bundles, &bundle{to: to, tracks: map[int]int{}})
		}
		bundles[i].from = append(bundles[i].from, n)
		r.bundleOf[n] = bundles[i]
	}
	return bundles
}

// port is where a bundle enters a node. It is off the middle where another leaves a box just above, or the two would
// look like one line.
func (r *routes) port(b *bundle, to *node) int {
	for _, above := range r.rows[to.row-1] {
		leaving := r.bundleOf[above]
		if above.centreX() == to.centreX() && leaving != nil && leaving != b && !slices.Contains(leaving.to, to) {
			return to.centreX() - portShift
		}
	}
	return to.centreX()
}

// lay gives a bundle its trunk and its tracks.
func (r *routes) lay(b *bundle) {
	ports := map[int][]int{} // by gap
	for _, n := range b.from {
		ports[n.row] = append(ports[n.row], n.centreX())
	}
	for _, n := range b.to {
		ports[n.row-1] = append(ports[n.row-1], r.port(b, n))
	}

	first := b.from[0].row
	last := b.to[len(b.to)-1].row - 1
	if first < last {
		b.trunk = r.findTrunk(first, last, ports)
		r.trunks = append(r.trunks, trunk{x: b.trunk, first: first, last: last})
	}

	for at, xs := range ports {
		if first < last {
			xs = append(xs, b.trunk)
		}
		if s := (span{slices.Min(xs), slices.Max(xs)}); s.left < s.right {
			b.tracks[at] = r.gaps[at].take(s)
		}
	}
}

// findTrunk returns the free X between two gaps that makes the shortest way for a bundle with these ports.
func (r *routes) findTrunk(first, last int, ports map[int][]int) int {
	var taken []span
	for _, row := range r.rows[first+1 : last+1] {
		for _, n := range row {
			taken = append(taken, span{n.X - clearance, n.right() + clearance})
		}
	}
	for _, other := range r.trunks {
		if other.first <= last && first <= other.last {
			taken = append(taken, span{other.x - trunkSpacing, other.x + trunkSpacing})
		}
	}

	// Nor may it run into the port of another bundle, at either end.
	for at, row := range map[int][]*node{first: r.rows[first], last: r.rows[last+1]} {
		for _, n := range row {
			if !slices.Contains(ports[at], n.centreX()) {
				taken = append(taken, span{n.centreX() - portShift - trunkSpacing, n.centreX() + trunkSpacing})
			}
		}
	}

	start := ports[first][0]
	end := ports[last][0]
	best := -widestMargin
	shortest := -1
	for _, x := range candidates(taken, start, end) {
		length := 2*(distance(x, start)+distance(x, end)) + min(distance(x, start), distance(x, end))/boxGap
		if shortest < 0 || length < shortest {
			best = x
			shortest = length
		}
	}
	return best
}

// candidates returns the free places that are worth trying: under the start, over the end, and beside what is taken.
func candidates(taken []span, start, end int) []int {
	slices.SortFunc(taken, func(a, b span) int { return a.left - b.left })

	var found []int
	left := -widestMargin
	for _, s := range append(taken, span{fullWidth + widestMargin, fullWidth + widestMargin}) {
		free := span{left, s.left}
		left = max(left, s.right)
		if free.left > free.right {
			continue
		}

		// A trunk keeps its distance from the boxes where there is room.
		inset := min(trunkSpacing, (free.right-free.left)/2)
		for _, x := range []int{start, end} {
			found = append(found, min(max(x, free.left+inset), free.right-inset))
		}
	}
	return found
}

func distance(a, b int) int { return max(a-b, b-a) }
