package record_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/breakertest/breakertest/reports/record"
)

func TestAKilledProcessKeepsWhatItWrote(t *testing.T) {
	const dirVariable, batchSize, confirmed, mostBatches = "BREAKERTEST_TEST_RECORD", 100, 20, 5000
	if dir := os.Getenv(dirVariable); dir != "" {
		w, err := record.Create(dir)
		if err != nil {
			t.Fatal(err)
		}
		for batch := range mostBatches {
			write(t, w, requests(1, batch*batchSize, batchSize))
			fmt.Println("written")
		}
		return
	}

	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), dirVariable+"="+dir)
	stdout, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	for range confirmed {
		lines.Scan()
	}
	_ = child.Process.Kill()
	_ = child.Wait()

	if entries, err := readAll(dir); err != nil || len(entries) < confirmed {
		t.Errorf("read %d batches of at least %d, %v", len(entries), confirmed, err)
	}
}
