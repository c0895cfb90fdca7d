package main

import "golang.org/x/sys/windows"

// The older console shows colours and live progress as stray characters until it is told to obey them.
func init() {
	var mode uint32
	if windows.GetConsoleMode(windows.Stdout, &mode) == nil {
		_ = windows.SetConsoleMode(windows.Stdout, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	}
}
