// Command pause holds a pod's namespaces open, in place of an image that would have to be pulled.
package main

import (
	"math"
	"time"
)

func main() { time.Sleep(math.MaxInt64) }
