package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/breakertest/breakertest/internal/version"
)

const (
	modulePath     = "github.com/breakertest/breakertest"
	unknownVersion = "v0.0.0"
	goModFile      = "features/go.mod"
)

// goModule gives a module that builds on a copy of breakertest's source inside it, and that copy. It takes over the
// source's requirements and checksums, so that `go test` works with no other Go command first.
func goModule(options Options) (files, sourceCopy []output, err error) {
	source, required := options.OwnSource, requirable(version.String())
	if options.Source != "" {
		source, required = os.DirFS(options.Source), unknownVersion
	}
	text, _ := fs.ReadFile(source, "go.mod")
	sums, _ := fs.ReadFile(source, "go.sum")
	if modfile.ModulePath(text) != modulePath || len(sums) == 0 {
		return nil, nil, fmt.Errorf("%s is no clone of breakertest; name its folder with --source, or leave that out to use this program's own source", options.Source)
	}
	module, err := modfile.Parse(filepath.Join(options.Source, "go.mod"), text, nil)
	if err != nil {
		return nil, nil, err
	}
	requirements := []*modfile.Require{{Mod: gomodule.Version{Path: modulePath, Version: required}}}
	for _, requirement := range module.Require {
		requirements = append(requirements, &modfile.Require{Mod: requirement.Mod, Indirect: true})
	}
	own := new(modfile.File)
	if err := errors.Join(own.AddModuleStmt("features"), own.AddGoStmt(module.Go.Version)); err != nil {
		return nil, nil, err
	}
	own.SetRequireSeparateIndirect(requirements)
	if err := own.AddReplace(modulePath, "", "./"+sourceFolder, ""); err != nil {
		return nil, nil, err
	}
	own.Cleanup()
	sourceCopy, err = sourceFiles(source)
	return []output{
		{goModFile, modfile.Format(own.Syntax)},
		{"features/go.sum", sums},
		{"features/features_test.go", render("features_test.go.tmpl", modulePath)},
	}, sourceCopy, err
}

// requirable is a program's version as go.mod can name it, and so as reports will.
func requirable(built string) string {
	if canonical := semver.Canonical(built); gomodule.Check(modulePath, canonical) == nil {
		return canonical
	}
	return unknownVersion
}

// unlinked gives the remedy for a go.mod that is there already and does not use the copy.
func unlinked(dir string) []string {
	text, err := os.ReadFile(filepath.Join(dir, goModFile))
	if err != nil || strings.Contains(string(text), "=> ./"+sourceFolder) {
		return nil
	}
	return []string{fmt.Sprintf("%s does not use the copy of breakertest. In its folder, run: go mod edit -replace %s=./%s && go mod tidy", goModFile, modulePath, sourceFolder)}
}
