# shellcheck shell=bash
# Shared by the release checks. Source it from the project's root, and remove $work on exit.

checkout=$PWD
jdk=${JAVA_HOME:+$JAVA_HOME/bin/}
work=$(mktemp -d)
dependency_plugin=org.apache.maven.plugins:maven-dependency-plugin:3.11.0

fail() {
  echo "$*" >&2
  exit 1
}

# Runs a command with its output in $work/log, and prints that only if the command fails.
run_quietly() {
  "$@" >"$work/log" 2>&1 || fail "$(tail -n 60 "$work/log")"$'\n'"Failed in $PWD: $*"
}

# Prints a template, with each line that holds @NAME@ replaced by the variable of that name.
fill_template() {
  local line
  while IFS= read -r line; do
    if [[ $line =~ @([A-Z]+)@ ]]; then line=${!BASH_REMATCH[1]-}; fi
    printf '%s\n' "$line"
  done <"$checkout/scripts/release/$1.template"
}

# Prints the Maven dependency on group $1 and artifact $2, in version $3 if that is given.
print_dependency() {
  echo "<dependency><groupId>$1</groupId><artifactId>$2</artifactId>${3:+<version>$3</version>}</dependency>"
}
