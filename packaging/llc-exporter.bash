# shellcheck shell=bash
# Completion for llc-exporter. The commands and flags come from its own --help.
_llc_exporter() {
  local current=${COMP_WORDS[COMP_CWORD]} word words command=()
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $word in
      --) return ;;
      check | stat | top | explain | run | profile | record | replay) command=("$word") ;;
    esac
  done
  case ${COMP_WORDS[COMP_CWORD - 1]} in
    --*.file | --*-file | --output | --base | --path.*) return ;;
    --mode) words='auto sample count' ;;
    --log.level) words='debug info warn error' ;;
    --events.*) words='auto generic' ;;
    --by)
      case ${command[*]} in
        profile) words='function line file' ;;
        record) words='cpu cgroup' ;;
        *) words='process cgroup cpu' ;;
      esac
      ;;
    --format) [[ ${command[*]} == profile ]] && words='table folded pprof svg' || words='csv jsonl' ;;
    *) words=$("$1" "${command[@]}" --help | sed -nE 's/^  (-.,)?((--)?[a-z][a-z._-]*) .*/\2/p' | grep -vxE 'duration|file|workload') ;;
  esac
  # Without a match, bash completes the name of a file.
  [[ ${command[*]} != replay || $current == -* || ${COMP_WORDS[COMP_CWORD - 1]} == --log.level ]] || return 0
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _llc_exporter llc-exporter
