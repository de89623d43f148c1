// Command ame is the Active Metadata Engine: its server and its command line.
package main

import (
	"os"

	"example.com/ame/internal/cli"
)

func main() { os.Exit(cli.Main()) }
