package control

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"

	"github.com/breakertest/breakertest/internal/version"
	"github.com/breakertest/breakertest/reports/record"
)

// Command is what a client asks for.
type Command string

// The commands. Any version may ask for Down, so that an upgrade strands no system.
const (
	Run  Command = "run"
	Do   Command = "do"
	Down Command = "down"
)

// Request is a client's one message. Closing its end of the connection afterwards interrupts the command.
type Request struct {
	Command Command
	// Arguments are the command's own.
	Arguments []byte
	// Call fills in the rest. Terminal says whether the client's output is one.
	Build       string
	Environment []string
	Terminal    bool
}

// Result is how a command ended.
type Result struct {
	// Declined says why nothing was done.
	Declined string
	Verdict  record.Verdict
	// Problem is the text of the command's error.
	Problem string
	// Reads are the files that a run was planned from, and Scenarios a digest of each that it had.
	Reads, Scenarios []string
}

// reply is empty when it only acknowledges the request. The last one has the result.
type reply struct {
	Output []byte
	Result *Result
}

// build has a checksum beside the version, which all builds from changed sources share.
var build = sync.OnceValues(func() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, program)
	return fmt.Sprintf("%s, build %08x", version.String(), sum.Sum32()), err
})
