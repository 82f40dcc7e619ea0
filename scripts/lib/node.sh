# Node for building the page, for the tests and for ESLint. A built Troupe never needs it.

node_major=22
node_dir=${root:?}/.cache/node
# Links to node, npm and npx, and nothing else: with a whole conda prefix on PATH, CMake would
# find that prefix's OpenSSL. The interop tests look here too.
node_bin=$node_dir/bin

# Whether the folder has a Node that is new enough, with npm and npx.
is_usable_node() {
  local version
  [[ -x $1/npm && -x $1/npx ]] && version=$("$1/node" --version 2>/dev/null) &&
    [[ $version =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= node_major))
}

link_node() {
  is_usable_node "$1" && mkdir -p "$node_bin" && ln -sf "$1"/{node,npm,npx} "$node_bin"
}

use_system_node() {
  # The real executable, as a version manager's shim fails in the tests' temporary homes.
  has_command node && link_node "$(dirname "$(node --print process.execPath)")"
}

use_conda_node() {
  has_command micromamba || return
  say "Installing Node $node_major from conda-forge in $node_dir"
  rm -rf "$node_dir/conda"
  quietly micromamba create --yes --root-prefix "$node_dir/mamba" \
    --prefix "$node_dir/conda" -c conda-forge --override-channels "nodejs=$node_major" &&
    link_node "$node_dir/conda/bin"
}

use_npm_node() {
  require_packages npm
  say "Installing Node $node_major from npm in $node_dir"
  # Debian's npm runs only on Debian's Node, so this one gets its own.
  quietly npm install --prefix "$node_dir/npm" --no-audit --no-fund node@22.23.3 npm@10.9.4 &&
    link_node "$node_dir/npm/node_modules/.bin"
}

provide_node() {
  is_usable_node "$node_bin" || use_system_node || use_conda_node || use_npm_node ||
    die "could not install Node; put version $node_major or later on PATH and try again"
}

# Runs a command with that Node.
with_node() {
  PATH=$node_bin:$PATH "$@"
}

run_npm_ci() {
  local installed=$1/node_modules/.installed-lock.json
  cmp -s "$1/package-lock.json" "$installed" && return
  say "Installing the npm packages of $1"
  with_node quietly npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund ||
    die "could not install the npm packages of $1"
  cp "$1/package-lock.json" "$installed"
}

# require_node_modules FOLDER: installs what the folder's lock file pins.
require_node_modules() {
  with_lock "$node_dir" provide_node && with_lock "$1" run_npm_ci "$1"
}
