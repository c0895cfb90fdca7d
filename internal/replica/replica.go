// Package replica names the copies of the app under test, where the harness file lists several actuators.
// A replica's name stands wherever an app's does, as in the record. No app's name has a space, so the two never clash.
package replica

import (
	"strconv"
	"strings"
)

const (
	prefix    = "replica "
	underTest = "gateway"
)

// Name takes a place in the list, counted from 1.
func Name(number int) string { return prefix + strconv.Itoa(number) }

// Split gives the app that a name belongs to, and the replica's number, which is 0 for a name that is no replica's.
func Split(name string) (app string, number int) {
	digits, is := strings.CutPrefix(name, prefix)
	number, err := strconv.Atoi(digits)
	if !is || err != nil {
		return name, 0
	}
	return underTest, number
}

// App is Split's first result.
func App(name string) string {
	app, _ := Split(name)
	return app
}
