package load

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// alarm sleeps on a timerfd. Go's own timers round up to a millisecond here, which would be added
// to every latency. It also rings through the network poller, behind the answers that came first.
type alarm struct {
	file *os.File
	raw  syscall.RawConn
}

func newAlarm() *alarm {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return &alarm{}
	}
	a := &alarm{file: os.NewFile(uintptr(fd), "alarm")}
	a.raw, _ = a.file.SyscallConn()
	return a
}

func (a *alarm) nap(d time.Duration) {
	wake := time.Now().Add(d)
	if a.raw != nil {
		armed := false
		// Arming clears the last ring. Whatever fails here, the sleep below makes up for it.
		_ = a.raw.Read(func(fd uintptr) (done bool) {
			if armed {
				return true
			}
			armed = true
			return unix.TimerfdSettime(int(fd), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil) != nil
		})
	}
	time.Sleep(time.Until(wake))
}

func (a *alarm) close() {
	if a.file != nil {
		a.file.Close()
	}
}
