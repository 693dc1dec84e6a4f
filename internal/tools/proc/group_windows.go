package proc

import (
	"errors"
	"os"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a job object. Windows kills its processes when the handle
// closes, which it also does when this program dies.
type group struct{ job windows.Handle }

func start(cmd *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		err = g.adopt(cmd)
	}
	if err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

// adopt puts the child in the job. One that cannot join is killed, unless it has already ended.
func (g *group) adopt(cmd *exec.Cmd) error {
	var err error
	handleErr := cmd.Process.WithHandle(func(h uintptr) {
		err = windows.AssignProcessToJobObject(g.job, windows.Handle(h))
		if err == nil {
			return
		}
		if event, _ := windows.WaitForSingleObject(windows.Handle(h), 100); event == windows.WAIT_OBJECT_0 {
			err = nil
		}
	})
	if err = errors.Join(err, handleErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

func (g *group) terminate() { _ = windows.TerminateJobObject(g.job, 1) }

func (g *group) kill() {
	g.terminate()
	_ = windows.CloseHandle(g.job)
}

func status(state *os.ProcessState) int { return state.ExitCode() }

// prepare has nothing to do, as a job object needs no watchdog.
func prepare() {}
