# shellcheck shell=sh disable=SC2154,SC2086
# Runs a step inside a job. It starts no Java, whose memory would count against the job's limit.
# Before this come dunlin_java, which hands the command to Java, and dunlin_find, which looks up an option.
# Variables have a prefix because tasks inherit the environment.

dunlin_fail() {
  printf 'srun: error: %s\n' "$2" >&2
  exit "$1"
}

dunlin_is_count() {
  case $1 in '' | *[!0-9]* | 0* | ???????*) return 1 ;; esac
}

# The seconds of a time limit, rounded up to minutes.
dunlin_seconds_of() {
  dunlin_text=$1 awk 'BEGIN {
    text = ENVIRON["dunlin_text"]
    if (tolower(text) ~ /^(-1|infinite|unlimited)$/) { print 0; exit }
    if (text !~ /^([0-9]+-)?[0-9]+(:[0-9]+)?(:[0-9]+)?$/) exit 1
    count = split(text, parts, /[-:]/)
    unit = text ~ /-/ ? 86400 : count == 3 ? 3600 : 60
    for (at = 1; at <= count; at++) { seconds += unit * parts[at]; unit /= unit == 86400 ? 24 : 60 }
    print int((seconds + 59) / 60) * 60
  }'
}

dunlin_take() {
  case $dunlin_option in
    ntasks) dunlin_is_count "$1" && dunlin_tasks=$1 ;;
    ntasks-per-node) dunlin_is_count "$1" && dunlin_tasks=${dunlin_tasks:-$1} ;;
    cpus-per-task) dunlin_is_count "$1" && dunlin_each=$1 && export SLURM_CPUS_PER_TASK="$1" ;;
    nodes) [ "${1%%-*}" = 1 ] ;;
    gpus | gpus-per-node) dunlin_gpus=${1##*:} && { [ "$dunlin_gpus" = 0 ] || dunlin_is_count "$dunlin_gpus"; } ;;
    gpus-per-task) dunlin_gpus_each=${1##*:} && dunlin_is_count "$dunlin_gpus_each" ;;
    gres) case $1 in *gpu*) dunlin_gpus=${1##*:} && { dunlin_is_count "$dunlin_gpus" || dunlin_gpus=1; } ;; esac ;;
    time) dunlin_limit=$(dunlin_seconds_of "$1") ;;
    output) dunlin_output=$1 ;;
    error) dunlin_error=$1 ;;
    input) dunlin_input=$1 ;;
    open-mode) dunlin_mode=$1 ;;
    chdir) dunlin_directory=$1 ;;
    export) dunlin_export=$1 ;;
    job-name) export SLURM_JOB_NAME="$1" ;;
    mpi) dunlin_mpi=${1#none} ;;
    label) dunlin_label=yes ;;
    pty) dunlin_tasks=1 dunlin_overlap=yes ;;
    overlap) dunlin_overlap=yes ;;
    overcommit) dunlin_overcommit=yes ;;
    kill-on-bad-exit) [ "$1" = 0 ] || dunlin_together=yes ;;
  esac
}

# Leaves the number of the command's words in dunlin_left. Java says what is wrong if this fails.
dunlin_read() {
  while [ $# -gt 0 ]; do
    case $1 in
      --) shift && break ;;
      --*=*) dunlin_find "${1%%=*}" && [ -n "$dunlin_argument" ] && dunlin_take "${1#*=}" || return 1 ;;
      -?*)
        dunlin_word=$1
        while [ "$dunlin_word" != - ]; do
          case $dunlin_word in --*) dunlin_rest= ;; *) dunlin_rest=${dunlin_word#-?} ;; esac
          dunlin_find "${dunlin_word%"$dunlin_rest"}" || return 1
          if [ -z "$dunlin_argument" ]; then
            dunlin_word=-$dunlin_rest dunlin_rest=
          elif [ "$dunlin_argument$dunlin_rest" = = ]; then
            [ $# -gt 1 ] && shift && dunlin_word=- dunlin_rest=$1 || return 1
          else
            dunlin_word=-
          fi
          dunlin_take "$dunlin_rest" || return 1
        done
        ;;
      *) break ;;
    esac
    shift
  done
  dunlin_left=$#
  dunlin_tasks=${dunlin_tasks:-${SLURM_NTASKS:-1}}
  [ $# -gt 0 ] && dunlin_is_count "$dunlin_tasks" && { [ -z "$dunlin_mpi" ] || [ "$dunlin_tasks" = 1 ]; }
}

# Waits until the job's other steps leave enough cores and GPUs. Only the holder of the lock polls.
dunlin_take_turn() {
  flock 9
  while
    dunlin_used=0 dunlin_taken=,
    for dunlin_file in "$dunlin_steps"/running/*; do
      if [ -e "/proc/${dunlin_file##*/}/exe" ] && read -r dunlin_count dunlin_list <"$dunlin_file"; then
        dunlin_used=$((dunlin_used + dunlin_count)) dunlin_taken=$dunlin_taken$dunlin_list,
      elif [ -e "$dunlin_file" ]; then
        rm -f "$dunlin_file"
      fi
    done
    dunlin_choose_gpus
    [ "$dunlin_used" != 0 ] && { [ $((dunlin_used + dunlin_cpus)) -gt "$dunlin_allocated" ] || [ "$dunlin_count" -lt "$dunlin_gpus" ]; }
  do sleep 0.1; done
  echo "$dunlin_cpus $dunlin_chosen" >"$dunlin_steps/running/$$"
}

dunlin_choose_gpus() {
  dunlin_chosen='' dunlin_count=0 dunlin_list=${CUDA_VISIBLE_DEVICES:+$CUDA_VISIBLE_DEVICES,}
  while [ -n "$dunlin_list" ] && [ "$dunlin_count" -lt "$dunlin_gpus" ]; do
    case $dunlin_taken in
      *,"${dunlin_list%%,*}",*) ;;
      *) dunlin_chosen=${dunlin_chosen:+$dunlin_chosen,}${dunlin_list%%,*} dunlin_count=$((dunlin_count + 1)) ;;
    esac
    dunlin_list=${dunlin_list#*,}
  done
}

# Fills in a file's pattern for the task SLURM_PROCID, as FilePatterns does for a job.
dunlin_file_of() {
  case $1 in
    none) echo /dev/null ;;
    *) dunlin_text=$1 awk 'BEGIN {
      text = ENVIRON["dunlin_text"]
      if (gsub(/\\/, "", text)) { print text; exit }
      count = split("j JOB_ID A ARRAY_JOB_ID a ARRAY_TASK_ID x JOB_NAME u JOB_USER N JOB_NODELIST n NODEID s STEP_ID t PROCID", names)
      for (at = 1; at < count; at += 2) value[names[at]] = ENVIRON["SLURM_" names[at + 1]]
      value["J"] = value["j"] "." value["s"]
      value["%"] = "%"
      if (value["A"] == "") { value["A"] = value["j"]; value["a"] = "4294967294" }
      while (match(text, /%[0-9]*./)) {
        letter = substr(text, RSTART + RLENGTH - 1, 1)
        width = substr(text, RSTART + 1, RLENGTH - 2) + 0
        field = letter in value ? value[letter] : substr(text, RSTART, RLENGTH)
        while (letter ~ /[jAanst]/ && length(field) < width && length(field) < 10) field = "0" field
        printf "%s%s", substr(text, 1, RSTART - 1), field
        text = substr(text, RSTART + RLENGTH)
      }
      print text
    }' ;;
  esac
}

dunlin_redirect_output() {
  [ -z "$dunlin_output" ] || exec >>"$(dunlin_file_of "$dunlin_output")" || exit 1
  [ -z "$dunlin_error" ] || exec 2>>"$(dunlin_file_of "$dunlin_error")" || exit 1
}

dunlin_apply_export() {
  case ,$dunlin_export, in
    *,[Aa][Ll][Ll],*) ;;
    *)
      for dunlin_name in $(awk 'BEGIN { for (name in ENVIRON) if (name ~ /^[A-Za-z_][A-Za-z0-9_]*$/) print name }'); do
        case $dunlin_name in SLURM* | DUNLIN_* | CUDA_* | PATH | HOME | USER | TMPDIR) continue ;; esac
        case ,$dunlin_export, in *,"$dunlin_name",*) ;; *) unset "$dunlin_name" 2>/dev/null ;; esac
      done
      ;;
  esac
  dunlin_list=$dunlin_export,
  while [ -n "$dunlin_list" ]; do
    case ${dunlin_list%%,*} in ?*=*) export "${dunlin_list%%,*}" ;; esac
    dunlin_list=${dunlin_list#*,}
  done
}

# Becomes the task SLURM_PROCID.
dunlin_become() {
  [ -z "$dunlin_input" ] || exec <"$(dunlin_file_of "$dunlin_input")" || exit 1
  if [ -n "$dunlin_gpus_each" ]; then
    dunlin_chosen=$(echo "$dunlin_chosen," | cut -d, -f$((SLURM_PROCID * dunlin_gpus_each + 1))-$(((SLURM_PROCID + 1) * dunlin_gpus_each)))
  fi
  [ -z "$dunlin_chosen" ] || export CUDA_VISIBLE_DEVICES="${dunlin_chosen%,}"
  dunlin_apply_export
  export SLURM_LOCALID="$SLURM_PROCID" @STEP@=1
  exec "$@"
}

# The tasks and whatever they have started.
dunlin_signal() {
  kill -s "$1" $(
    {
      printf '%s\n' $dunlin_pids
      grep -lsxzF "@SCRATCH@=${@SCRATCH@:-}" /proc/[0-9]*/environ | xargs -r grep -lsxzF "SLURM_STEP_ID=$SLURM_STEP_ID" |
        xargs -r grep -lsxzF @STEP@=1 | xargs -r grep -LsxzF @DAEMON@=1 | cut -d/ -f3
    } | sort -u
  ) 2>/dev/null
}

dunlin_start_tasks() {
  dunlin_source=/dev/null
  if [ -z "$dunlin_input" ] && { [ -p /dev/stdin ] || [ -f /dev/stdin ]; }; then
    # Each task reads all of the input, at its own pace and without waiting for its end.
    dunlin_source=$dunlin_own/input
    : >"$dunlin_source"
    { cat <&8 >>"$dunlin_source" 2>/dev/null & } 8<&0
    dunlin_reader=$! dunlin_helpers=$!
  fi
  SLURM_PROCID=0
  while [ "$SLURM_PROCID" -lt "$dunlin_tasks" ]; do
    dunlin_pipe=$dunlin_own/$SLURM_PROCID dunlin_from=/dev/null
    if [ "$dunlin_source" != /dev/null ]; then
      dunlin_from=$dunlin_pipe.in
      mkfifo "$dunlin_from"
      tail -c +1 -f -s 0.05 --pid="$dunlin_reader" "$dunlin_source" >"$dunlin_from" 2>/dev/null &
      dunlin_helpers="$dunlin_helpers $!"
    fi
    if [ -n "$dunlin_label" ]; then
      mkfifo "$dunlin_pipe.out" "$dunlin_pipe.err"
      (
        # What a task says as its job is stopped must still get through.
        trap '' TERM
        dunlin_redirect_output
        dunlin_text=$((dunlin_tasks - 1))
        dunlin_text=$(printf "s/^/%${#dunlin_text}d: /" "$SLURM_PROCID")
        sed -u "$dunlin_text" <"$dunlin_pipe.out" &
        sed -u "$dunlin_text" <"$dunlin_pipe.err" >&2
        wait
      ) &
      (dunlin_become "$@") <"$dunlin_from" >"$dunlin_pipe.out" 2>"$dunlin_pipe.err" &
    else
      (dunlin_redirect_output && dunlin_become "$@") <"$dunlin_from" &
    fi
    dunlin_pids="$dunlin_pids $!" SLURM_PROCID=$((SLURM_PROCID + 1))
  done
}

# The step's status is the highest of its tasks'.
dunlin_await_tasks() {
  dunlin_status=0 dunlin_end=$(($(date +%s) + dunlin_limit))
  while [ -n "$dunlin_pids" ]; do
    dunlin_running=
    for dunlin_pid in $dunlin_pids; do
      if [ "$dunlin_together$dunlin_limit" != 0 ] && kill -0 "$dunlin_pid" 2>/dev/null; then
        dunlin_running="$dunlin_running $dunlin_pid"
        continue
      fi
      # A signal that is passed on interrupts the wait.
      while dunlin_interrupted='' && wait "$dunlin_pid" 2>/dev/null; dunlin_one=$?; [ -n "$dunlin_interrupted" ] && [ $dunlin_one -gt 128 ]; do :; done
      [ $dunlin_one -le $dunlin_status ] || dunlin_status=$dunlin_one
    done
    dunlin_pids=$dunlin_running
    [ -n "$dunlin_pids" ] || break
    if [ -n "$dunlin_together" ] && [ $dunlin_status != 0 ]; then
      dunlin_signal KILL
    elif [ "$dunlin_limit" != 0 ] && [ "$(date +%s)" -gt $dunlin_end ]; then
      dunlin_signal "${dunlin_next:-TERM}"
      dunlin_next=KILL dunlin_end=$((dunlin_end + 30))
    fi
    sleep 0.2
  done
}

dunlin_tasks='' dunlin_each=${SRUN_CPUS_PER_TASK:-1} dunlin_gpus=0 dunlin_gpus_each='' dunlin_limit=0 dunlin_mpi=''
dunlin_output='' dunlin_error='' dunlin_input='' dunlin_mode=${SLURM_OPEN_MODE:-} dunlin_directory='' dunlin_export=ALL
dunlin_label='' dunlin_together='' dunlin_overlap=${SLURM_OVERLAP:-${SLURM_STEP_ID:-}} dunlin_overcommit=${SLURM_OVERCOMMIT:-}
dunlin_pids='' dunlin_helpers=''
[ -n "${SLURM_JOB_ID:-}" ] && dunlin_read "$@" || dunlin_java "$@"
shift $(($# - dunlin_left))

dunlin_cpus=$((dunlin_tasks * dunlin_each)) dunlin_taken=,
dunlin_allocated=${SLURM_CPUS_ON_NODE:-$dunlin_cpus}
[ -z "$dunlin_gpus_each" ] || dunlin_gpus=$((dunlin_tasks * dunlin_gpus_each))
dunlin_choose_gpus
[ "$dunlin_count" = "$dunlin_gpus" ] || dunlin_fail 1 "Unable to create step for job $SLURM_JOB_ID: More GPUs requested than the job has"
[ -n "$dunlin_overcommit" ] || [ $dunlin_cpus -le "$dunlin_allocated" ] ||
  dunlin_fail 1 "Unable to create step for job $SLURM_JOB_ID: More processors requested than permitted"

dunlin_steps=${@SCRATCH@:-${TMPDIR:-/tmp}}/.steps-$SLURM_JOB_ID
mkdir -p "$dunlin_steps/running" || exit 1
if [ -z "$dunlin_overlap$dunlin_overcommit" ] && command -v flock >/dev/null; then
  dunlin_take_turn 9>"$dunlin_steps/lock"
fi
dunlin_id=0
while [ -e "$dunlin_steps/$dunlin_id" ] || ! mkdir "$dunlin_steps/$dunlin_id" 2>/dev/null; do
  [ -e "$dunlin_steps/$dunlin_id" ] || dunlin_fail 1 "cannot write to $dunlin_steps"
  dunlin_id=$((dunlin_id + 1))
done
dunlin_own=$dunlin_steps/$dunlin_id

export SLURM_STEP_ID=$dunlin_id SLURM_STEPID=$dunlin_id SLURM_STEP_NUM_NODES=1 SLURM_STEP_NODELIST="${SLURM_JOB_NODELIST:-}"
export SLURM_NTASKS="$dunlin_tasks" SLURM_NPROCS="$dunlin_tasks" SLURM_STEP_NUM_TASKS="$dunlin_tasks"
export SLURM_TASKS_PER_NODE="$dunlin_tasks" SLURM_STEP_TASKS_PER_NODE="$dunlin_tasks" SLURM_PROCID=0 SLURM_GTIDS=''
[ -z "$dunlin_directory" ] || cd -- "$dunlin_directory" || exit 1

# Slurm also looks in the working directory.
dunlin_program=$1
shift
command -v -- "$dunlin_program" >/dev/null || [ ! -f "./$dunlin_program" ] || dunlin_program=./$dunlin_program
case $dunlin_program in
  */*) [ -e "$dunlin_program" ] && { [ -x "$dunlin_program" ] || dunlin_fail 13 "execve(): $dunlin_program: Permission denied"; } ;;
  *) command -v -- "$dunlin_program" >/dev/null ;;
esac || dunlin_fail 2 "execve(): $dunlin_program: No such file or directory"

[ "$dunlin_input" != all ] || dunlin_input=
[ "$dunlin_output" != all ] || dunlin_output=
[ "$dunlin_error" != all ] || dunlin_error=
dunlin_error=${dunlin_error:-$dunlin_output}
while [ $SLURM_PROCID -lt "$dunlin_tasks" ]; do
  for dunlin_file in "$dunlin_output" "$dunlin_error"; do
    case ${dunlin_file:+x$dunlin_mode} in
      '') ;;
      x[Aa]*) true >>"$(dunlin_file_of "$dunlin_file")" || exit 1 ;;
      *) true >"$(dunlin_file_of "$dunlin_file")" || exit 1 ;;
    esac
  done
  SLURM_GTIDS=${SLURM_GTIDS:+$SLURM_GTIDS,}$SLURM_PROCID SLURM_PROCID=$((SLURM_PROCID + 1))
done

# A lone task takes this shell's place, with its streams and signals.
if [ "$dunlin_tasks:$dunlin_label:$dunlin_limit" = 1::0 ]; then
  SLURM_PROCID=0
  export SLURM_TASK_PID=$$
  dunlin_redirect_output
  dunlin_become "$dunlin_program" "$@"
fi

for dunlin_name in HUP INT QUIT TERM USR1 USR2 ALRM; do
  # shellcheck disable=SC2064 # The name is meant to be filled in now.
  trap "dunlin_signal $dunlin_name; dunlin_interrupted=yes" $dunlin_name
done
dunlin_start_tasks "$dunlin_program" "$@"
# The shell would remark on each process that a signal ends.
{
  dunlin_await_tasks
  dunlin_signal KILL
  kill $dunlin_helpers
  wait
  rm -f "$dunlin_own"/*
} 2>/dev/null
[ $dunlin_status = 0 ] || dunlin_fail $dunlin_status "${SLURM_JOB_NODELIST:-}: a task exited with exit code $dunlin_status"
