# Sourced by setup.sh. It gets Debian's packages.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. Install the equivalents of these, if the build fails: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# apt_get_here TYPE ARCHITECTURE ARGUMENT... runs apt-get on this machine's Debian mirrors, with its
# lists in the current folder, so that the machine's own stay as they are. TYPE is deb or deb-src.
apt_get_here() {
  local options=(-qq -o "Dir::State=$PWD/apt" -o "Dir::State::status=$PWD/apt/status"
    -o "Dir::Cache=$PWD/apt" -o "Dir::Etc::SourceList=$PWD/apt/sources.list"
    -o Dir::Etc::SourceParts=- -o "APT::Architecture=$2" -o "APT::Architectures=$2"
    -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
  mkdir -p apt/{lists,archives}/partial
  touch apt/status
  [[ -n $(apt-get indextargets) ]] || as_root apt-get update -qq
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' \
    'Component: main' | sort -u |
    sed "s|^|$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] |" >apt/sources.list
  apt-get "${options[@]}" update
  apt-get "${options[@]}" "${@:3}"
}
