package process

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// newSocketFolder makes the folder that go-plugin asks for. It stays empty, since Windows uses TCP.
func newSocketFolder() (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp("", "tandem-rpc")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// group is a job object that holds a plugin and its children. They are killed when its handle
// is closed, as it is however this process dies.
type group windows.Handle

func startGroup(cmd *exec.Cmd, _ *os.File) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		_ = cmd.Process.WithHandle(func(process uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
		if err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		group(job).kill()
	}
	return group(job), err
}

func (g group) kill() { _ = windows.CloseHandle(windows.Handle(g)) }

func (g group) usage() (usage, error) {
	// JOBOBJECT_BASIC_AND_IO_ACCOUNTING_INFORMATION, whose times count 100 ns.
	var info struct {
		user, kernel int64
		_            [2]int64
		_            [4]uint32
		io           windows.IO_COUNTERS
	}
	err := windows.QueryInformationJobObject(windows.Handle(g), windows.JobObjectBasicAndIoAccountingInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil)
	return usage{cpu: time.Duration(info.user+info.kernel) * 100, bytes: int64(info.io.ReadTransferCount + info.io.WriteTransferCount)}, err
}

// newMemoryFile returns a file that the system deletes when the last process closes it.
func newMemoryFile() (*os.File, error) {
	path := filepath.Join(os.TempDir(), "tandem-loss"+rand.Text())
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
	if err != nil {
		return nil, err
	}
	return file, windows.SetHandleInformation(windows.Handle(file.Fd()), windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT)
}

// inherit passes a file to a command, and returns its handle there.
func inherit(cmd *exec.Cmd, file *os.File) uintptr {
	cmd.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(file.Fd())}}
	return file.Fd()
}
