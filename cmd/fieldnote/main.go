// Command fieldnote turns a question into a cited brief, on your own machine.
package main

import (
	"os"

	"github.com/fieldnote-go/fieldnote/host/cli"
)

func main() {
	os.Exit(cli.Main())
}
