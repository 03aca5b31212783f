# POSIX sh. Its arguments are the names of the signals to forward. Each line of its input is a request:
#   watch PID        PID is the process id of the command
#   forward SIGNAL   baton received SIGNAL
# The end of the input means that baton has died.

# This shell shares baton's process group, so it records the signals that went to the whole group.
for signal; do
  trap "group_received_$signal=yes interrupted=yes" "$signal"
done
trap '' QUIT
echo ready

forward_signal() {
  eval "group_received=\$group_received_$1 group_received_$1="
  # A command that leads its own process group, as timeout does, has not received it.
  if [ -z "$group_received" ] || kill -s 0 -- "-$pid"; then
    kill -s "$1" "$pid"
  fi
}

list_children() {
  cat /proc/"$1"/task/*/children || pgrep -P "$1"
}

list_tree() {
  echo "$1"
  for child in $(list_children "$1"); do
    list_tree "$child"
  done
}

# Stops each process first, so that it cannot start a child during the traversal.
kill_tree() {
  kill -s STOP "$1" || return
  for child in $(list_children "$1"); do
    kill_tree "$child"
  done
  kill -s KILL "$1"
}

pid=
while interrupted=; read -r request value || [ -n "$interrupted" ]; do
  case $request in
    watch)
      pid=$value
      for signal; do unset "group_received_$signal"; done
      ;;
    forward) forward_signal "$value" ;;
  esac
done

# Listed before the first stop: if baton is still exiting, the kernel responds with HUP, which
# may end the command and so hide its children.
for process in ${pid:+$(list_tree "$pid")}; do
  kill_tree "$process"
done
