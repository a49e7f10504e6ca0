// Command harness runs agents that are declared in Markdown. It is `fieldnote harness` as a program of its own.
package main

import (
	"os"

	"github.com/fieldnote-go/fieldnote/host"
	"github.com/fieldnote-go/fieldnote/host/cli"
)

func main() {
	host.Boot()
	os.Exit(cli.HarnessMain())
}
