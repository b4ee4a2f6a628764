#!/bin/bash
# Bash completion for gpuperf. Subcommands, flags and their choices are read from --help; anything else is a file.

_gpuperf() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 subcommand=() words
  if ((COMP_CWORD > 1)); then subcommand=("${COMP_WORDS[1]}"); fi
  words=$("$program" "${subcommand[@]}" --help 2>/dev/null |
    if [[ $word == -* ]]; then
      sed -nE 's/^  (-[a-z],)?(--[a-z0-9-]+).*/\2/p'
    elif ((COMP_CWORD == 1)); then
      sed -nE 's/^  ([a-z][a-z-]*) .*/\1/p'
    elif [[ $previous == --preset ]]; then
      sed -nE 's/.*built-in preset: //p'
    elif [[ $previous =~ ^--[a-z0-9-]+$ ]]; then
      # Choices are shown as a|b or as TEXT:{a,b}.
      sed -nE "s/^  (-[a-z],)?$previous ([A-Z]+:\\{([^}]*)\\}|([a-z0-9-]+\\|[a-z0-9|-]+)).*/\\3\\4/p"
    fi | tr ',|' '  ')
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _gpuperf gpuperf
