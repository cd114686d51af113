package adapter

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"agentgram/internal/agent/sandbox"
	"agentgram/internal/bridge/gateway"
	"agentgram/internal/bridge/session"
)

// confinement is how a client runs for a stranger: with named tools only, in a sandbox that holds
// none of the owner's files and no login, and whose one way out is a gateway.
type confinement struct {
	// model finds the model's API and the owner's login for it.
	model func(context.Context, installation, Options) (gateway.Model, error)
	// variables are passed on from the owner's environment. None is a secret.
	variables []string
	// limitTools returns the arguments and variables that leave the client only named tools.
	limitTools func(*session.Launch, Options) (args, env []string, err error)
}

func (c confinement) launch(ctx context.Context, installed installation, o Options) (session.Launch, error) {
	model, err := c.model(ctx, installed, o)
	if err != nil {
		return session.Launch{}, err
	}
	bridge, err := url.Parse(o.BridgeURL)
	if err != nil {
		return session.Launch{}, err
	}

	way := gateway.New(model.Upstream, gateway.Tools(bridge, o.Token))
	outlet, err := sandbox.OpenOutlet(way)
	if err != nil {
		return session.Launch{}, err
	}

	// The agent knows the gateway as both the bridge and its model.
	o.BridgeURL = outlet.URL()
	o.Token = way.Key
	o.Servers = nil
	o.OnWire = false
	agent := sandbox.Agent{
		Args:   installed.command,
		Dir:    o.Dir,
		Env:    append(c.environment(installed), model.URLVariable+"="+outlet.URL(), model.KeyVariable+"="+way.Key),
		Outlet: outlet,
	}

	launch := session.Launch{Servers: o.mcpServers, FilesDir: o.FilesDir, Cleanup: outlet.Close}
	if err := c.confine(&launch, agent, installed, o); err != nil {
		launch.Close()
		return session.Launch{}, err
	}
	return launch, nil
}

func (c confinement) environment(installed installation) []string {
	env := []string{"PATH=" + filepath.Dir(installed.command[0]) + ":/usr/bin:/bin"}
	for _, name := range c.variables {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (c confinement) confine(launch *session.Launch, agent sandbox.Agent, installed installation, o Options) error {
	args, env, err := c.limitTools(launch, o)
	if err != nil {
		return err
	}
	agent.Args = slices.Concat(agent.Args, args)
	agent.Env = slices.Concat(agent.Env, env)

	// The owner's folders are absent from the sandbox anyway, unless they lie in a system folder.
	hidden := slices.Clone(o.Folders.Private)
	if home, err := os.UserHomeDir(); err == nil {
		hidden = append(hidden, home)
	}

	spec := sandbox.Spec{
		Home:    o.HomeDir,
		Read:    slices.Concat(installed.paths, []string{o.Dir, o.FilesDir}),
		Hide:    hidden,
		Outside: filepath.Dir(o.HomeDir),
	}
	// The agent knows its folders by the paths above, but Seatbelt judges by real paths.
	spec.Read = append(spec.Read, o.Folders.Readable...)
	launch.Command, err = spec.Command(o.Self, agent)
	return err
}
