// Package fileuri converts between a path and the file: address that evidence cites.
package fileuri

import (
	"net/url"
	"path/filepath"
	"strings"
)

// Of gives the address of an absolute path.
func Of(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// Path undoes Of. Anything but a file: address is returned as it is.
func Path(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "file" {
		return address
	}
	if drive := strings.TrimPrefix(u.Path, "/"); filepath.VolumeName(drive) != "" {
		return filepath.FromSlash(drive)
	}
	return filepath.FromSlash(u.Path)
}
