// Package scaffold is for an ability's author: it makes a new module, and builds one for packing.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"golang.org/x/mod/modfile"

	"github.com/fieldnote-go/fieldnote"
	"github.com/fieldnote-go/fieldnote/host/ability/store"
)

//go:embed template
var templates embed.FS

const (
	module = "github.com/fieldnote-go/fieldnote"
	sdkDir = "_sdk" // the go command skips a folder with this prefix
)

// imported are the modules that the SDK imports, which a go.mod must list. A test builds with only these.
var imported = []string{
	"github.com/fatih/color", "github.com/golang/protobuf", "github.com/google/jsonschema-go", "github.com/hashicorp/go-hclog",
	"github.com/hashicorp/go-plugin", "github.com/hashicorp/yamux", "github.com/mattn/go-colorable", "github.com/mattn/go-isatty",
	"github.com/oklog/run", "golang.org/x/net", "golang.org/x/sys", "golang.org/x/text",
	"google.golang.org/genproto/googleapis/rpc", "google.golang.org/grpc", "google.golang.org/protobuf",
}

// New makes a module for publisher/name in a new folder of parent, and returns the folder.
func New(parent, name string) (string, error) {
	if err := store.CheckName(name); err != nil {
		return "", err
	}
	publisher, short, _ := strings.Cut(name, "/")
	files := map[string][]byte{}
	fields := map[string]string{"Name": name, "Publisher": publisher, "Short": short, "SDKDir": sdkDir, "Module": module}
	if err := errors.Join(addTemplates(files, fields), addSDK(files), addModules(files, name)); err != nil {
		return "", err
	}
	dir := filepath.Join(parent, short)
	if err := os.Mkdir(dir, 0o755); errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s already exists; choose another name, or move it", dir)
	} else if err != nil {
		return "", err
	}
	for name, content := range files {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, 0o644)); err != nil {
			return "", errors.Join(err, os.RemoveAll(dir))
		}
	}
	return dir, nil
}

func addTemplates(files map[string][]byte, fields map[string]string) error {
	set, err := template.ParseFS(templates, "template/*")
	if err != nil {
		return err
	}
	for _, t := range set.Templates() {
		var content bytes.Buffer
		if err := t.Execute(&content, fields); err != nil {
			return err
		}
		files[strings.NewReplacer(".tmpl", "", "gitignore", ".gitignore").Replace(t.Name())] = content.Bytes()
	}
	return nil
}

func addSDK(files map[string][]byte) error {
	return fs.WalkDir(fieldnote.SDK, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (name == "LICENSE" || path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go")) {
			files[path.Join(sdkDir, name)], err = fieldnote.SDK.ReadFile(name)
		}
		return err
	})
}

// addModules pins the versions that this binary was built with.
func addModules(files map[string][]byte, name string) error {
	text, err := fieldnote.SDK.ReadFile("go.mod")
	if err != nil {
		return err
	}
	ours, err := modfile.Parse("go.mod", text, nil)
	if err != nil {
		return err
	}
	requires := func(comment string) (block string) {
		for _, r := range ours.Require {
			if slices.Contains(imported, r.Mod.Path) {
				block += fmt.Sprintf("\t%s %s%s\n", r.Mod.Path, r.Mod.Version, comment)
			}
		}
		return "require (\n" + block + ")\n"
	}
	files[path.Join(sdkDir, "go.mod")] = fmt.Appendf(nil, "module %s\n\ngo %s\n\n%s", module, ours.Go.Version, requires(""))
	// Without a dot in its path, a publisher named like a standard package, such as net, would clash with it.
	files["go.mod"] = fmt.Appendf(nil, "module ability.example/%s\n\ngo %s\n\nrequire %s v0.0.0\n\nreplace %[3]s => ./%s\n\n%s",
		name, ours.Go.Version, module, sdkDir, requires(" // indirect"))
	files["go.sum"], err = fieldnote.SDK.ReadFile("go.sum")
	return err
}
