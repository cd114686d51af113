package connect

import (
	"context"
	"time"

	"agentgram/internal/agent/client"
	"agentgram/internal/agent/home"
	"agentgram/internal/protocol"
)

const catalogTimeout = 8 * time.Second

type storedCatalog struct {
	home.Format
	protocol.Catalog
}

// Catalog returns a wire's tools. It falls back on the last ones seen, since a client that starts
// without the tools never asks again.
func Catalog(ctx context.Context, membership *client.Membership) (protocol.Catalog, error) {
	ctx, cancel := context.WithTimeout(ctx, catalogTimeout)
	defer cancel()

	path := membership.File("tools.json")
	catalog, err := membership.Catalog(ctx)
	if err == nil {
		return catalog, home.Write(path, &storedCatalog{Catalog: catalog})
	}

	var stored storedCatalog
	found, _ := home.Read(path, &stored) // the wire's error says more
	if !found {
		return protocol.Catalog{}, err
	}
	return stored.Catalog, nil
}
