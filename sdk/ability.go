// Package sdk is what an ability's author imports.
//
// An ability is an [Ability] value whose tools are typed functions, handed to [Serve]. A tool finds its settings and the
// host's services on its context. Package sdktest runs an ability without a host.
package sdk

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// An Ability is a set of tools that the host runs as a confined process. Its functions may be called concurrently.
// Making one should do no work: the host also makes it to list it.
type Ability struct {
	// Name is "publisher/name". Only built-in abilities have no publisher.
	Name string
	// Version is a semantic version, such as "0.1.0".
	Version string
	// Description is one line for people.
	Description string
	// When tells the planner which questions to bring here.
	When string
	// Preamble tells the model how to use the tools.
	Preamble string
	// Permissions name the host's services that it may use. All others are refused.
	Permissions []Permission
	// Config is a struct that declares the settings and holds their defaults; see [Setting]. Read it with [Config].
	Config any
	// MemoryMB raises or lowers the process's memory limit. Zero means [DefaultMemoryMB].
	MemoryMB int
	Tools    []Tool

	// Status, if set, is called once for each brief, before any tool. An error takes the source out of that brief.
	Status func(context.Context) (Status, error)
	// Extract, if set, serves the host's extract service when the ability is named documents. It runs in a process
	// apart from the tools, which can therefore call [Extract] and outlive a crash.
	Extract func(context.Context, File) (Document, error)
	// Close, if set, runs when the host stops the process. It has half a second, and a kill skips it.
	Close func() error
}

// A Status is what an ability holds for one brief.
type Status struct {
	// Holds tells the planner what can be found here, such as "214 files on alpine plants".
	Holds string `json:"holds,omitempty"`
	// Empty means that there is nothing to search or read.
	Empty bool `json:"empty,omitempty"`
	// Public says that anyone could read all that it holds. Without it, an ability that reads folders or
	// attachments is a private source.
	Public bool `json:"public,omitempty"`
	// Notes name what went wrong without failing, such as a skipped file.
	Notes []string `json:"notes,omitempty"`
}

// Call validates the arguments and runs a tool, without its guards. The context must come from [WithEnv].
func (a *Ability) Call(ctx context.Context, name string, arguments json.RawMessage) (Result, error) {
	tool, err := a.tool(name)
	if err != nil {
		return Result{}, err
	}
	return tool.run(ctx, arguments)
}

func (a *Ability) tool(name string) (Tool, error) {
	if i := slices.IndexFunc(a.Tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return a.Tools[i], nil
	}
	var names []string
	for _, t := range a.Tools {
		names = append(names, t.Name)
	}
	return Tool{}, fmt.Errorf("%s has no tool %q; it has %s", a.Name, name, strings.Join(names, ", "))
}

// Validate reports the first mistake in the ability's declaration.
func (a *Ability) Validate() error {
	if _, err := a.Manifest(); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, t := range a.Tools {
		if seen[t.Name] {
			return fmt.Errorf("%s has two tools named %s", a.Name, t.Name)
		}
		seen[t.Name] = true
		if err := t.validate(); err != nil {
			return fmt.Errorf("tool %q of %s: %w", t.Name, a.Name, err)
		}
	}
	return nil
}
