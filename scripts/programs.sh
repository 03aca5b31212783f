# shellcheck shell=bash
# Installs the programs that tests run. Source it from the project's root.

tools=$PWD/.tools
# Debian puts servers there.
PATH=$PATH:/usr/sbin

# Unlike command -v, this ignores the shell's built-in kill.
on_path() {
  type -P "$1" >/dev/null
}

# With no port to listen on, Redis exits at once. Built without TLS, it rejects the option first.
redis_has_tls() {
  on_path "$1" && [[ $("$1" --port 0 --tls-port 0 --save '' 2>&1) != *"Bad directive"* ]]
}

# Debian keeps the server's programs off the PATH.
has_postgres() {
  on_path "$1" || compgen -G "/usr/lib/postgresql/*/bin/$1" >/dev/null
}

# MariaDB has a mysqld too.
is_mysql() {
  on_path "$1" && [[ $("$1" --version) != *MariaDB* ]]
}

run_as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_use_apt() {
  on_path apt-get || return 1
  ((EUID == 0)) && return 0
  on_path sudo && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }
}

apt_updated=false
install_from_debian() {
  [[ $1 != - ]] && can_use_apt || return 1
  echo "Installing $1 from Debian's packages."
  $apt_updated || run_as_root apt-get update -qq || return 1
  apt_updated=true
  run_as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$1"
}

install_from_conda_forge() {
  [[ $1 != - ]] && on_path micromamba || return 1
  echo "Installing $1 from conda-forge into .tools/$1."
  micromamba create -y -q -p "$tools/$1" --override-channels -c conda-forge "$1"
}

# Each row has a program, its check, its Debian and conda-forge packages, and a description for other systems.
require_programs() {
  local missing=() row program check debian conda description
  for row in "$@"; do
    read -r program check debian conda description <<<"$row"
    "$check" "$program" && continue
    # Each package has its own directory, so that their libraries cannot conflict.
    PATH=$tools/$conda/bin:$PATH
    "$check" "$program" && continue
    install_from_debian "$debian" && "$check" "$program" && continue
    install_from_conda_forge "$conda" && hash -r && "$check" "$program" && continue
    missing+=("$program: $description")
  done
  on_path mvn || missing+=("mvn: Maven 3.10 or later, with JDK 25 or later")

  if ((${#missing[@]})); then
    echo "Install these programs, put them on the PATH and run this again:" >&2
    printf '  %s\n' "${missing[@]}" >&2
    exit 1
  fi
}
