package cli

import (
	"os"
	"strings"
	"testing"
)

func TestTheHarnessBinaryHasTheSameCommandsAndExitCodes(t *testing.T) {
	t.Chdir(t.TempDir())
	defer func(args []string) { os.Args = args }(os.Args)
	for _, c := range []struct {
		args string
		code int
	}{{"validate", 1}, {"init", 0}, {"validate -v", 0}, {"context --json", 0}, {"ask", 1}, {"tools --odd", 2}} {
		os.Args = strings.Fields("harness " + c.args)
		if got := HarnessMain(); got != c.code {
			t.Errorf("harness %s: exit code %d, want %d", c.args, got, c.code)
		}
	}
}
