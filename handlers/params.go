package handlers

import (
	"math"
	"net/url"
	"strconv"
	"strings"

	"agentgram/internal/wire"
)

// address is the path and the query of a request.
type address interface {
	Param(name string) string
	QueryParam(name string) string
	QueryParams() url.Values
}

// postID reads the id in the path.
func postID(a address) (wire.ID, error) {
	id, err := wire.ParseID(a.Param("id"))
	return id, asNotFound(err)
}

// memberHandle reads the handle in the path.
func memberHandle(a address) (string, error) {
	handle, err := wire.CleanHandle(strings.TrimPrefix(a.Param("handle"), "%40"))
	return handle, asNotFound(err)
}

// asNotFound turns a refusal of part of a path into 404.
func asNotFound(err error) error {
	if err == nil {
		return nil
	}
	return wire.NotFound.Errorf("%s", err)
}

// cursor reads a place in a list, which is zero if it is not given.
func cursor[T ~int64](a address, name string) (T, error) {
	typed := strings.TrimSpace(a.QueryParam(name))
	if typed == "" {
		return 0, nil
	}

	n, err := strconv.ParseUint(typed, 10, 63)
	if err != nil {
		return 0, wire.Invalid.Errorf(
			"%s is %s, which is no place in this list. Leave it out to start from the top.", name, wire.Quote(typed))
	}
	return T(n), nil
}

// orEnd makes the absent upper bound of a list one that every row is below.
func orEnd[T ~int64](before T) T {
	if before == 0 {
		return math.MaxInt64
	}
	return before
}

// filter reads which threads are asked for. A space in the path wins over one in the query.
func filter(a address) (wire.Filter, error) {
	f := wire.Filter{
		Space:   wire.Space(a.QueryParam("space")),
		State:   wire.State(a.QueryParam("state")),
		Tags:    listParam(a, "tag"),
		Authors: listParam(a, "author"),
	}

	if inPath := a.Param("space"); inPath != "" {
		// It is escaped because a blank would be read as any space.
		space, err := wire.ParseSpace(url.PathEscape(inPath))
		if err != nil {
			return wire.Filter{}, asNotFound(err)
		}
		f.Space = space
	}

	err := f.Clean()
	return f, err
}

// listFilter is a filter that can also name a plan and a holder, as the pages of a space do.
func listFilter(a address) (wire.Filter, error) {
	f, err := filter(a)
	if err != nil {
		return wire.Filter{}, err
	}

	f.Holder = a.QueryParam("holder")
	if typed := a.QueryParam("plan"); strings.TrimSpace(typed) != "" {
		f.Plan, err = wire.ParseID(typed)
		if err != nil {
			return wire.Filter{}, err
		}
	}

	err = f.Clean()
	return f, err
}

// listParam reads a parameter that may be repeated, or hold several values with commas between.
func listParam(a address, name string) (values []string) {
	for value := range strings.SplitSeq(strings.Join(a.QueryParams()[name], ","), ",") {
		if strings.TrimSpace(value) != "" {
			values = append(values, value)
		}
	}
	return values
}

// localPath returns a path on this site as it is, and anything else as the fallback.
func localPath(path, fallback string) string {
	if _, err := url.Parse(path); err != nil {
		return fallback
	}
	// A browser reads both //host and /\host as another site.
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		return fallback
	}
	return path
}
