package runner

import (
	"github.com/breakertest/breakertest/internal/users"
	"github.com/breakertest/breakertest/targets/load"
)

// forFirstUser leaves a target as it is if there are no users.
func forFirstUser(target load.Target, table *users.Table) load.Target {
	if table == nil {
		return target
	}
	return table.Template(target).Fill(table.Rows[0])
}
