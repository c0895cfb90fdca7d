// Command build makes the probe's jar, the same to the byte on any machine with Maven and a JDK of 17 or later.
package main

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	sources = "internal/probe/agent"
	jarFile = "internal/probe/probe.jar"

	// The JDK's own compiler would give other bytes on another machine.
	compiler = "org.eclipse.jdt:ecj:3.42.0"
	asm      = "org.ow2.asm:asm:9.10.1"

	// ASM moves out of the way of the app's own copy. With names of one length, class files keep their layout.
	asmPackage    = "org/objectweb/asm"
	shadedPackage = "breakertest/shade"
)

func main() {
	check := flag.Bool("check", false, "fail if the committed jar is not what the sources give")
	flag.Parse()
	if err := run(*check); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(check bool) error {
	jar, err := build()
	if err != nil {
		return err
	}
	if !check {
		return os.WriteFile(jarFile, jar, 0o644)
	}
	committed, err := os.ReadFile(jarFile)
	if err == nil && !bytes.Equal(committed, jar) {
		return fmt.Errorf("%s is not what %s gives: run `make probe` and commit it", jarFile, sources)
	}
	return err
}

func build() ([]byte, error) {
	compilerJar, err := fetch(compiler)
	if err != nil {
		return nil, err
	}
	asmJar, err := fetch(asm)
	if err != nil {
		return nil, err
	}
	classes, err := os.MkdirTemp("", "probe")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(classes)
	if err := command("java", "-XX:TieredStopAtLevel=1", "-jar", compilerJar, "--release", "17", "-encoding", "UTF-8",
		"-proc:none", "-g:lines,source", "-failOnWarning", "-cp", asmJar, "-d", classes, sources); err != nil {
		return nil, err
	}
	library, err := zip.OpenReader(asmJar)
	if err != nil {
		return nil, err
	}
	defer library.Close()
	files := map[string][]byte{}
	for _, part := range []struct {
		from fs.FS
		dir  string
	}{{os.DirFS(sources), "META-INF"}, {os.DirFS(classes), "."}, {library, asmPackage}} {
		if err := collect(files, part.from, part.dir); err != nil {
			return nil, err
		}
	}
	return pack(files)
}

// fetch asks Maven for an artifact, so that the user's mirror applies.
func fetch(artifact string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "breakertest", "probe-tools")
	jar := filepath.Join(dir, strings.Join(strings.Split(artifact, ":")[1:], "-")+".jar")
	if _, err := os.Stat(jar); err == nil {
		return jar, nil
	}
	return jar, command("mvn", "-q", "-B", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
		"-Dartifact="+artifact, "-DoutputDirectory="+dir)
}

func command(name string, args ...string) error {
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, output)
	}
	return nil
}

func collect(files map[string][]byte, from fs.FS, dir string) error {
	return fs.WalkDir(from, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(from, name)
		if path.Ext(name) == ".class" {
			content = bytes.ReplaceAll(content, []byte(asmPackage), []byte(shadedPackage))
		}
		files[strings.Replace(name, asmPackage, shadedPackage, 1)] = content
		return err
	})
}

// pack compresses nothing, since a compressor's output may change with the version of Go.
func pack(files map[string][]byte) ([]byte, error) {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entry, err := archive.CreateHeader(&zip.FileHeader{
			Name: name, Method: zip.Store, Modified: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC),
		})
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(files[name]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return jar.Bytes(), err
}
