package changes

import (
	"context"
	"io"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// hashed is the outcome of reading one file.
type hashed struct {
	entry
	err error
}

// hashAll reads many files, on all cores. It is fastest if those of one folder stand together.
func (d *disk) hashAll(ctx context.Context, names []string) []hashed {
	const batchSize = 128

	results := make([]hashed, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))

	rest := results
	for batch := range slices.Chunk(names, batchSize) {
		into := rest[:len(batch)]
		rest = rest[len(batch):]
		group.Go(func() error {
			d.hashBatch(ctx, batch, into)
			return nil
		})
	}
	_ = group.Wait() // each file has its own error
	return results
}

func (d *disk) hashBatch(ctx context.Context, names []string, results []hashed) {
	for len(names) > 0 {
		folder := path.Dir(names[0])
		count := slices.IndexFunc(names, func(name string) bool { return path.Dir(name) != folder })
		if count < 0 {
			count = len(names)
		}

		d.hashInFolder(ctx, folder, names[:count], results)
		names = names[count:]
		results = results[count:]
	}
}

// hashInFolder opens the folder once. From the top, each file would cost an open of every folder on its way.
func (d *disk) hashInFolder(ctx context.Context, folder string, names []string, results []hashed) {
	root, err := d.root.OpenRoot(folder + "/.") // without the dot, a folder that became a pipe would block
	if err != nil {
		for i := range names {
			results[i].err = err
		}
		return
	}
	defer root.Close()

	for i, name := range names {
		if convert := d.converted[name]; convert != nil {
			results[i].entry, results[i].err = convert(ctx, io.Discard)
		} else {
			results[i].entry, results[i].err = readEntry(ctx, root, path.Base(name), d.files[name], io.Discard)
		}
	}
}
