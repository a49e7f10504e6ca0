package ability

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/fieldnote-go/fieldnote/host/ability/store"
	"github.com/fieldnote-go/fieldnote/sdk"
)

// installedPrograms reads the project afresh, so that an install or a revocation reaches the next brief.
func (s *Supervisor) installedPrograms() ([]program, error) {
	if s.Project == "" {
		return nil, nil
	}
	pins, err := store.Project(s.Project).Pins()
	programs := make([]program, len(pins))
	for i, pin := range pins {
		programs[i] = s.installed(store.Project(s.Project), pin)
	}
	return programs, err
}

func (s *Supervisor) installed(project store.Project, pin store.Pin) program {
	pkg, err := project.Package(pin)
	if err != nil {
		p := program{Info: describe(sdk.Manifest{Name: pin.Name, Version: pin.Version})}
		p.Needs = err.Error()
		return p
	}
	p := program{Info: describe(pkg.Manifest), identity: pkg.Digest + pin.Key, env: []string{builtinKey + "=" + pin.Name}}
	// Projects share an ability's state only if they trust the same key for it.
	p.Key, p.state = pin.Key, p.Publisher+"__"+p.Name+"."+pin.Key
	if err := cmp.Or(project.Approved(pin), pkg.Runs()); err != nil {
		p.Needs = err.Error()
	}
	cache := filepath.Join(s.StateDir, "programs", p.state)
	p.open = func() (*os.File, func(), error) { return project.Binary(pin, cache) }
	return p
}
