package sandbox

// programs are those whose whole installation is opened, wherever it is.
var programs = []string{
	"go", "cargo", "rustc", "java", "mvn", "gradle", "kotlinc", "scala", "sbt",
	"python3", "python", "uv", "poetry", "pytest", "node", "npm", "pnpm", "yarn", "bun", "deno",
	"ruby", "php", "perl", "lua", "swift", "zig", "ghc", "ocaml", "erl", "elixir", "julia", "dart",
	"cc", "gcc", "clang", "make", "cmake", "ninja", "git",
}

// installationParts leave out etc and most of conf, where Maven, npm and pip keep the passwords of registries.
var installationParts = []string{
	"bin", "lib", "lib64", "libexec", "include", "share", "boot", "jmods", "jre", "release", "pyvenv.cfg",
	"conf/logging", "conf/security", "conf/*.properties",
}

// goParts are what a Go installation has besides.
var goParts = []string{"pkg", "src", "api", "go.env", "VERSION"}

// shimParts are what a version manager needs beside its shims, to pick a version and start it.
var shimParts = []string{
	"shims", "bin", "lib", "libexec", "plugins", "*env.d", "versions", "version", "installs",
}

// installationVariables name an installation that need not be on PATH.
var installationVariables = []string{"JAVA_HOME", "GOROOT", "MAVEN_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"}

// toolchainSettings pick a version or a way to build, and hold no secret.
var toolchainSettings = []string{
	"RUSTUP_TOOLCHAIN", "GOTOOLCHAIN", "GOEXPERIMENT", "CGO_ENABLED", "CC", "CXX",
	"PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "JENV_VERSION",
}

// manager is a folder in which a tool keeps what it installed. Only the parts are opened, and none of the
// credentials beside them.
type manager struct {
	variable      string // moves the folder
	usual         string // where it is otherwise, in the owner's home
	parts         []string
	needsVariable bool // its programs look for the folder, and $HOME is another inside
}

var managers = []manager{
	{"RUSTUP_HOME", ".rustup", []string{"toolchains", "settings.toml", "update-hashes", "downloads", "tmp"}, true},
	{"CARGO_HOME", ".cargo", []string{"bin"}, false},
	{"PYENV_ROOT", ".pyenv", shimParts, true},
	{"PYTHONUSERBASE", ".local", []string{"lib/python*"}, true},
	{"UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", []string{"."}, true},
	{"NVM_DIR", ".nvm", []string{"versions"}, false},
	{"VOLTA_HOME", ".volta", []string{"bin", "tools", "layout.*"}, true},
	{"COREPACK_HOME", ".cache/node/corepack", []string{"."}, true},
	{"BUN_INSTALL", ".bun", []string{"bin"}, false},
	{"RBENV_ROOT", ".rbenv", shimParts, true},
	{"SDKMAN_DIR", ".sdkman", []string{"candidates/java"}, false},
	{"ASDF_DATA_DIR", ".asdf", shimParts, true},
	{"MISE_DATA_DIR", ".local/share/mise", shimParts, true},
}
