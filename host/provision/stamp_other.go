//go:build !unix

package provision

// stamp is empty where files have no change time, so weights are hashed at every start.
func stamp(string) string { return "" }
