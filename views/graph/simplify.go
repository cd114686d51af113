package graph

import (
	"encoding/binary"
	"math/big"
	"slices"
)

// reduce drops each link that a longer way implies, and any that would close a cycle.
func reduce(after [][]int) [][]int {
	direct := make([][]int, len(after))
	ancestors := make([]big.Int, len(after))
	started := make([]bool, len(after))
	finished := make([]bool, len(after))

	var visit func(step int)
	visit = func(step int) {
		if started[step] {
			return
		}
		started[step] = true

		indirect := &ancestors[step]
		for _, parent := range after[step] {
			visit(parent)
			if finished[parent] {
				indirect.Or(indirect, &ancestors[parent])
			}
		}
		for _, parent := range after[step] {
			if finished[parent] && indirect.Bit(parent) == 0 {
				direct[step] = append(direct[step], parent)
				indirect.SetBit(indirect, parent, 1)
			}
		}

		slices.Sort(direct[step])
		finished[step] = true
	}

	for step := range after {
		visit(step)
	}
	return direct
}

// keyOf makes a map's key of lists of steps.
func keyOf(lists ...[]int) string {
	var key []byte
	for _, list := range lists {
		for _, step := range list {
			key = binary.AppendUvarint(key, uint64(step)+1)
		}
		key = append(key, 0)
	}
	return string(key)
}

// groupTwins makes a node of each step. Steps with the same links share one if they are too many for a row.
func groupTwins(parents [][]int) []*node {
	children := make([][]int, len(parents))
	for step := range parents {
		for _, parent := range parents[step] {
			children[parent] = append(children[parent], step)
		}
	}

	keys := make([]string, len(parents))
	twins := map[string][]int{}
	for step := range parents {
		keys[step] = keyOf(parents[step], children[step])
		twins[keys[step]] = append(twins[keys[step]], step)
	}

	var nodes []*node
	nodeOf := make([]*node, len(parents))
	for step := range parents {
		if nodeOf[step] != nil {
			continue
		}

		n := &node{steps: twins[keys[step]], row: -1}
		if len(n.steps) <= columns {
			n.steps = []int{step}
		}
		for _, member := range n.steps {
			nodeOf[member] = n
		}
		nodes = append(nodes, n)
	}

	for _, n := range nodes {
		for _, step := range parents[n.steps[0]] {
			if parent := nodeOf[step]; !slices.Contains(n.parents, parent) {
				n.parents = append(n.parents, parent)
				parent.children = append(parent.children, n)
			}
		}
	}
	return nodes
}

// maxArrows keeps a drawing readable and its page small. Only a contrived plan has more.
const maxArrows = 400

// thin reports whether there are too many arrows. If so, it leaves each node its share of them.
func thin(nodes []*node) bool {
	arrows := 0
	for _, n := range nodes {
		arrows += len(n.parents)
	}
	if arrows <= maxArrows {
		return false
	}

	share := max(1, maxArrows/len(nodes))
	for _, n := range nodes {
		n.undrawn = max(0, len(n.parents)-share)
	}
	return true
}
