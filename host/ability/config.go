package ability

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// config gives the values of the settings that p declares, and no others.
func (s *Supervisor) config(p program, overrides map[string]any) map[string]any {
	saved, values := s.Config(p.Name), map[string]any{}
	for _, setting := range p.Manifest.Settings {
		value, ok := overrides[setting.Key]
		if !ok {
			value = saved[setting.Key]
		}
		if (value == nil || value == "") && setting.Env != "" {
			value = os.Getenv(setting.Env)
		}
		if value != nil && value != "" {
			values[setting.Key] = value
		}
	}
	return values
}

// missing names the first required setting that has no value.
func (p program) missing(config map[string]any) string {
	for _, setting := range p.Manifest.Settings {
		if setting.Required && setting.Default == nil && config[setting.Key] == nil {
			return fmt.Sprintf("set abilities.%s.%s", p.Name, setting.Key)
		}
	}
	return ""
}

// A folder is one that a process may read. Landlock grants the folder itself, so one made anew at its path is another.
type folder struct {
	key, path string
	info      fs.FileInfo
}

func (f folder) same(other folder) bool {
	return f.key == other.key && f.path == other.path && os.SameFile(f.info, other.info)
}

func (s *Supervisor) folders(p program, config map[string]any) (folders []folder, err error) {
	for _, setting := range p.Manifest.Settings {
		path, _ := config[setting.Key].(string)
		if !setting.Folder || path == "" {
			continue
		}
		if !filepath.IsAbs(path) {
			if path, err = filepath.Abs(filepath.Join(s.Project, path)); err != nil {
				return nil, err
			}
		}
		info, err := os.Stat(path)
		switch key := "abilities." + p.Name + "." + setting.Key; {
		case errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("the folder %s does not exist; name another (%s)", path, key)
		case err != nil:
			return nil, fmt.Errorf("the folder in %s: %w", key, err)
		case !info.IsDir():
			return nil, fmt.Errorf("%s is a file, not a folder; name a folder (%s)", path, key)
		}
		folders = append(folders, folder{setting.Key, path, info})
	}
	return folders, nil
}

// secrets are the values that must not come back out of an ability, as they are and as a URL would carry them.
type secrets []string

// shortestSecret keeps a placeholder such as "x" from being cut out of every word.
const shortestSecret = 6

func (p program) secrets(config map[string]any) (all secrets) {
	for _, setting := range p.Manifest.Settings {
		if value, _ := config[setting.Key].(string); setting.Secret && len(value) >= shortestSecret {
			all = append(all, value, url.QueryEscape(value))
		}
	}
	return all
}

func (all secrets) hide(text string) string {
	for _, secret := range all {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}

func (all secrets) hideEach(texts []string) []string {
	for i, text := range texts {
		texts[i] = all.hide(text)
	}
	return texts
}

// line makes an ability's message fit to show: without secrets, and short.
func (all secrets) line(text string) string {
	const longest = 2000
	if text = all.hide(text); len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return cmp.Or(text, "no reason given")
}
