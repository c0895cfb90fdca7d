package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
)

const modulePath = "github.com/breakertest/breakertest"

// goModule gives a module that builds on a clone of breakertest. It takes over the clone's
// requirements and checksums, so that `go test` works with no other Go command first.
func goModule(source string) ([]output, error) {
	if source == "" {
		// A binary that was installed from a clone remembers where that is.
		_, thisFile, _, _ := runtime.Caller(0)
		source = filepath.Join(thisFile, "../../..")
	}
	source, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	text, _ := os.ReadFile(filepath.Join(source, "go.mod"))
	sums, _ := os.ReadFile(filepath.Join(source, "go.sum"))
	if modfile.ModulePath(text) != modulePath || len(sums) == 0 {
		return nil, fmt.Errorf("--go-test builds on a clone of breakertest, and %s is none; name its folder with --source", source)
	}
	module, err := modfile.Parse(filepath.Join(source, "go.mod"), text, nil)
	if err != nil {
		return nil, err
	}
	requirements := []*modfile.Require{{Mod: gomodule.Version{Path: modulePath, Version: "v0.0.0"}}}
	for _, requirement := range module.Require {
		requirements = append(requirements, &modfile.Require{Mod: requirement.Mod, Indirect: true})
	}
	own := new(modfile.File)
	if err := errors.Join(own.AddModuleStmt("features"), own.AddGoStmt(module.Go.Version)); err != nil {
		return nil, err
	}
	own.SetRequireSeparateIndirect(requirements)
	if err := own.AddReplace(modulePath, "", source, ""); err != nil {
		return nil, err
	}
	own.Cleanup()
	return []output{
		{"features/go.mod", modfile.Format(own.Syntax)},
		{"features/go.sum", sums},
		{"features/features_test.go", render("features_test.go.tmpl", modulePath)},
	}, nil
}
