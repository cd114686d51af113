package main

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// sample is one round of one side. A baseline that is measured by another program has only a rate.
type sample struct {
	perSecond float64
	p50, p99  time.Duration
}

func summarise(times []time.Duration, elapsed time.Duration) sample {
	expect(len(times) > 0, "a round made no request")
	slices.Sort(times)
	return sample{
		perSecond: float64(len(times)) / elapsed.Seconds(),
		p50:       times[len(times)/2],
		p99:       times[len(times)*99/100],
	}
}

// inParallel runs work n times at once, and passes on the first failure.
func inParallel(n int, work func(i int)) {
	var group sync.WaitGroup
	var failed atomic.Pointer[any]
	for i := range n {
		group.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					failed.CompareAndSwap(nil, &cause)
				}
			}()
			work(i)
		})
	}
	group.Wait()
	if cause := failed.Load(); cause != nil {
		panic(*cause)
	}
}

// alternate takes the sides in turn, so that they share whatever else the machine is doing, and
// returns the median round of each.
func (b *bench) alternate(sides ...func() sample) []sample {
	rounds := make([][]sample, len(sides))
	for range b.Rounds {
		for i, side := range sides {
			rounds[i] = append(rounds[i], side())
		}
	}

	medians := make([]sample, len(sides))
	for i, samples := range rounds {
		slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.perSecond, b.perSecond) })
		medians[i] = samples[len(samples)/2]
	}
	return medians
}

// timeEach times n steps, one after another. Each returns the part of its time that counts.
func timeEach(n int, step func(i int) time.Duration) sample {
	times := make([]time.Duration, n)
	var total time.Duration
	for i := range times {
		times[i] = step(i)
		total += times[i]
	}
	return summarise(times, total)
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

// share scales a count that suits a round of two seconds to the rounds of this run.
func (b *bench) share(count int) int { return max(1, int(float64(count)*b.Round.Seconds()/2)) }
