# SPDX-License-Identifier: GPL-2.0-or-later
# Completion for pmccollect, pmc-vm and pmc-kernel-gate. The words come from --help.

_pmc_options() {
	"$@" --help 2>/dev/null | sed -nE 's/^ +(-[^-][^,]*, )?(--[a-z-]+).*/\2/p'
}

# The values of the option $3, for the program $1 and its first argument $2.
_pmc_values() {
	case "${1##*/} $2 $3" in
	*" history --format") echo table json csv markdown html ;;
	*" export --format") echo folded svg html pprof firefox trace callgrind script gmon ;;
	*" diff --format" | *" compare --format") echo table json csv markdown junit ktap ;;
	*" --format") echo table json csv ;;
	*" sched --by") echo thread domain cpu ;;
	*" --by") echo function line pc module thread process cpu domain region ;;
	*" --backend") echo auto module perf ;;
	*" --aspt-layout") echo 8/16 8/24 8/40 4/8 4/12 4/20 ;;
	*" --unwinder") echo cached libdwfl ;;
	*" --call-graph") echo fp dwarf ;;
	*" --threads") echo merge label split ;;
	*" record -e" | *" stat -e" | *" top -e" | *" record --event" | *" stat --event" | *" top --event")
		"$1" list --format csv 2>/dev/null | sed '1d; s/,.*//'
		;;
	*" --user") compgen -u ;;
	*" --arch") echo x86_64 arm64 ;;
	*" --kernel") echo 5.10 6.1 6.12 6.12-rt newest ;;
	*" --only") echo syscalls fork exec faults mmap files pipes futexes signals tcp udp ;;
	*" --pmu") echo intel amd zen3 broadwell ;;
	*" --print") echo kdir module tool sysroot packages ;;
	esac
}

_pmc_complete() {
	local program=$1 current=$2 previous=$3 listed='' words i
	local -a command=("$program")

	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		if declare -F _command_offset >/dev/null; then
			_command_offset $((i + 1))
		elif ((i + 1 == COMP_CWORD)); then
			mapfile -t COMPREPLY < <(compgen -c -- "$current")
		fi
		return
	done

	if [[ ${program##*/} == pmccollect ]]; then
		command+=("${COMP_WORDS[1]/#-*/record}")
	fi
	if [[ $current == -* ]]; then
		words="--help $(_pmc_options "${command[@]}")"
	elif [[ ${#command[@]} == 2 && $COMP_CWORD == 1 ]]; then
		words=$("$program" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+).*/\1/p')
	else
		words=$(_pmc_values "$program" "${command[1]-}" "$previous")
		[[ $current != *,* ]] || listed=${current%,*},
	fi
	mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$words" -- "${current#"$listed"}")
}

complete -o default -F _pmc_complete pmccollect pmc-vm pmc-kernel-gate
