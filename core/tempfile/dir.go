package tempfile

import "os"

// Dir returns a folder for temporary files that may be larger than memory: the system's, unless that
// is itself kept in memory and /var/tmp is not.
func Dir() string {
	const onDisk = "/var/tmp"
	dir := os.TempDir()
	if InMemory(dir) && !InMemory(onDisk) && Check(onDisk+"/tandem") == nil {
		return onDisk
	}
	return dir
}
