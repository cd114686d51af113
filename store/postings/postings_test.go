package postings_test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"agentgram/internal/wire"
	"agentgram/store/postings"
)

// drawList makes postings, newest first, with ids up to top and gaps of any size.
func drawList(t *rapid.T, top wire.ID) (list []postings.Posting) {
	post := top
	for _, step := range rapid.SliceOfN(rapid.Int64Range(0, 1<<33), 1, 150).Draw(t, "steps") {
		list = append(list, postings.Posting{Post: post, Weight: uint8(step % 16)})
		post -= wire.ID(1 + step)
	}
	return list
}

func TestPagesGiveBackEachListWithItsHeaviestFirst(t *testing.T) {
	const top = 1 << 45
	span := postings.Span{Last: top}
	keys := rapid.OneOf(rapid.Int32(), rapid.SampledFrom([]int32{math.MinInt32, math.MaxInt32}))

	rapid.Check(t, func(t *rapid.T) {
		lists := map[postings.Key][]postings.Posting{}
		for _, key := range rapid.SliceOfN(keys, 0, 40).Draw(t, "keys") {
			lists[postings.Key(key)] = drawList(t, top)
		}
		w := postings.Writer{Top: top}
		for _, key := range slices.Sorted(maps.Keys(lists)) {
			w.Add(key, lists[key])
		}
		w.Close()

		for i := 1; i < len(w.Pages); i++ {
			require.Less(t, w.Pages[i-1].Last, w.Pages[i].Last)
		}
		for _, key := range append(slices.Collect(maps.Keys(lists)), 7, math.MaxInt32) {
			page := w.Pages[slices.IndexFunc(w.Pages, func(p postings.Page) bool { return p.Last >= key })]
			data := page.Find(key)

			want := slices.Clone(lists[key])
			slices.SortStableFunc(want, func(a, b postings.Posting) int { return cmp.Compare(b.Weight, a.Weight) })
			require.True(t, slices.Equal(want, slices.Collect(postings.List{Data: data, Top: top, Span: span}.All())))

			start := slices.Collect(postings.List{Data: data[:len(data)/2], Top: top, Span: span}.All())
			require.True(t, slices.Equal(want[:len(start)], start))
		}
	})
}

func TestATallyRanksAsASortWould(t *testing.T) {
	const top = 1 << 45
	rapid.Check(t, func(t *rapid.T) {
		list := drawList(t, top)
		tally := postings.NewTally(len(list))
		tally.CoreTerms = 1
		tally.Add(postings.Pack(list, postings.Span{Last: top}), postings.Share{Score: 1}, true)

		var want []postings.Scored
		for _, p := range list {
			want = append(want, postings.Scored{Post: p.Post, Score: float32(p.Weight) + 0.5})
		}
		slices.SortFunc(want, postings.Scored.Compare)

		n := rapid.IntRange(1, 20).Draw(t, "n")
		require.Equal(t, want[:min(n, len(want))], tally.Best(n))
	})
}

func FuzzPage(f *testing.F) {
	f.Add([]byte{5, 2, 17, 3})
	f.Add([]byte{5, 255, 255, 255, 255, 255, 255, 255, 255, 255, 1})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, list := range (postings.Page{Data: data}).Lists() {
			count := postings.List{Data: list, Top: 1000, Span: postings.Span{Last: 1000}}.Count()
			require.LessOrEqual(t, count, len(list))
		}
	})
}
