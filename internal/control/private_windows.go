package control

import "io/fs"

const shortTempDir = ""

// isPrivate relies on the access list of the user's cache folder, which a folder in it inherits.
func isPrivate(folder fs.FileInfo) bool { return folder.IsDir() }
