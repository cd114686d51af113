package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agentgram/internal/agent/guard"
	"agentgram/internal/agent/home"
	"agentgram/internal/bridge/remote"
	"agentgram/internal/bridge/service"
)

type bridgeServiceCommand struct {
	Install bridgeServiceInstallCommand `cmd:"" help:"Start the bridge now and at each login, with these flags. Run it again to change them."`
	Remove  bridgeServiceRemoveCommand  `cmd:"" aliases:"uninstall" help:"Stop the service and remove it. The bridge's state stays."`
	Start   bridgeServiceStartCommand   `cmd:"" hidden:"" help:"Run the bridge as it was installed."`
}

// serviceSettings are what the shell that installed the service would have started the bridge with.
type serviceSettings struct {
	home.Format
	Flags       daemonFlags       `json:"flags"`
	Environment map[string]string `json:"environment"`
}

func (c *bridgeCommand) serviceSettingsFile() string {
	return filepath.Join(c.StateDir, "service.json")
}

type bridgeServiceInstallCommand struct{ daemonFlags }

func (c bridgeServiceInstallCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	if err := paths.checkWritable(); err != nil {
		return err
	}
	settings, err := c.settings()
	if err != nil {
		return err
	}
	program, err := serviceProgram(paths)
	if err != nil {
		return err
	}
	target, err := service.Find()
	if err != nil {
		return err
	}
	existed, err := target.Installed()
	if err != nil {
		return err
	}
	_, err = remote.Read(paths.RuntimeFile)
	runsByHand := err == nil && !existed

	if err := home.Write(paths.serviceSettingsFile(), &settings); err != nil {
		return err
	}
	if err := target.Install(ctx, program); err != nil {
		if !existed {
			return errors.Join(err, os.Remove(paths.serviceSettingsFile()))
		}
		return err
	}

	fmt.Println("Installed", target.File)
	fmt.Printf("Its flags and these variables are in %s, which only you can read:\n", paths.serviceSettingsFile())
	fmt.Println(" ", strings.Join(slices.Sorted(maps.Keys(settings.Environment)), " "))
	fmt.Println(target.Advice(program))
	if runsByHand {
		fmt.Println("Another bridge is running. Stop that one, and the service takes over within seconds.")
	}
	fmt.Println("`agentgram bridge status` shows how it is doing.")
	return nil
}

// settings writes each adapter so that it means the same in another folder.
func (c bridgeServiceInstallCommand) settings() (serviceSettings, error) {
	flags := c.daemonFlags
	flags.Adapter = nil
	for _, flag := range c.Adapter {
		name, command, err := parseAdapter(flag)
		if err != nil {
			return serviceSettings{}, err
		}
		for i, word := range command {
			command[i] = guard.Quote(word)
		}
		flags.Adapter = append(flags.Adapter, name+"="+strings.Join(command, " "))
	}
	return serviceSettings{Flags: flags, Environment: service.Environment(os.Environ())}, nil
}

func serviceProgram(paths *bridgeCommand) (service.Program, error) {
	executable, err := guard.Program()
	if err != nil {
		return service.Program{}, err
	}

	// A package manager keeps its link on PATH through an upgrade, but not the file that it points to.
	link, _ := exec.LookPath("agentgram")
	if linked, _ := filepath.EvalSymlinks(link); filepath.IsAbs(link) && linked == executable {
		executable = link
	}

	command := []string{executable, "bridge", "--state-dir", paths.StateDir, "--runtime-file", paths.RuntimeFile}
	return service.Program{
		Command: append(command, "service", "start"),
		LogFile: filepath.Join(paths.StateDir, "bridge.log"),
	}, nil
}

type bridgeServiceRemoveCommand struct{}

func (bridgeServiceRemoveCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	target, err := service.Find()
	if err != nil {
		return err
	}
	installed, err := target.Installed()
	if err != nil {
		return err
	}

	if installed {
		if err := target.Remove(ctx); err != nil {
			return err
		}
		fmt.Printf("Removed %s. The bridge's state stays in %s.\n", target.File, paths.StateDir)
	} else {
		fmt.Println("The service is not installed.")
	}

	if err := os.Remove(paths.serviceSettingsFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// bridgeServiceStartCommand has the flags for their defaults, in case one is newer than the stored settings.
type bridgeServiceStartCommand struct{ daemonFlags }

func (c bridgeServiceStartCommand) Run(ctx context.Context, paths *bridgeCommand) error {
	settings := serviceSettings{Flags: c.daemonFlags}
	found, err := home.Read(paths.serviceSettingsFile(), &settings)
	if err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("%s is gone; run `agentgram bridge service install` again", paths.serviceSettingsFile())
	}

	for name, value := range settings.Environment {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return bridgeRunCommand{settings.Flags}.Run(ctx, paths)
}
