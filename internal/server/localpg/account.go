package localpg

import (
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

	owner, err := ownerOf(dir)
	if err != nil {
		return nil, err
	}
	if owner.Uid != 0 {
		return owner, nil
	}

	account := unprivilegedAccount()
	return account, chownAll(dir, int(account.Uid), int(account.Gid))
}

func chownAll(dir string, uid, gid int) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	err = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return root.Lchown(name, uid, gid)
	})
	if err != nil {
		return err
	}

	// The folder itself comes last, so that the next start finishes an interrupted run.
	return os.Chown(dir, uid, gid)
}

// unprivilegedAccount is postgres if the system has that account, and otherwise nobody.
func unprivilegedAccount() *syscall.Credential {
	nobody := &syscall.Credential{Uid: 65534, Gid: 65534}

	postgres, err := user.Lookup("postgres")
	if err != nil {
		return nobody
	}

	uid, uidErr := strconv.ParseUint(postgres.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(postgres.Gid, 10, 32)
	if uidErr != nil || gidErr != nil {
		return nobody
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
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
