package localpg

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"strconv"
	"syscall"
)

func ownerOf(path string) (*syscall.Credential, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
}

// accountFor says whom to run Postgres as, or nil for ourselves. Postgres refuses root, so root
// uses the owner of dir, after giving dir away if it is root's own.
func accountFor(dir string) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	account, err := ownerOf(dir)
	if err != nil || account.Uid != 0 {
		return account, err
	}
	account = unprivileged()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	give := func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return root.Lchown(name, int(account.Uid), int(account.Gid))
	}
	if err := fs.WalkDir(root.FS(), ".", give); err != nil {
		return nil, err
	}
	// Last, so that an interrupted handover is taken up again.
	return account, os.Chown(dir, int(account.Uid), int(account.Gid))
}

func unprivileged() *syscall.Credential {
	const nobody = 65534
	if postgres, err := user.Lookup("postgres"); err == nil {
		uid, uidErr := strconv.ParseUint(postgres.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(postgres.Gid, 10, 32)
		if errors.Join(uidErr, gidErr) == nil {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		}
	}
	return &syscall.Credential{Uid: nobody, Gid: nobody}
}

// commandIn prepares a program that takes the locked directory dir as -D. The program inherits the
// lock, gets a session of its own (so that Ctrl-C reaches only us), and none of our environment.
func commandIn(dir *os.File, program string, args ...string) (*exec.Cmd, error) {
	account, err := accountFor(dir.Name())
	if err != nil {
		return nil, err
	}
	path := dir.Name()
	if account != nil && runtime.GOOS == "linux" {
		// The account may not pass through the folders above, but it can follow an open file.
		path = "/proc/self/fd/3"
	}
	cmd := exec.Command(program, append(args, "-D", path)...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	cmd.ExtraFiles = []*os.File{dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: account}
	return cmd, nil
}
