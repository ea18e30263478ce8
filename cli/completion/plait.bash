# Completion of plait for bash. The command itself knows what may come next.

_plait() {
    # Bash splits words at = and :, so those that no space parts are joined again.
    local words=() rest=${COMP_LINE:0:COMP_POINT} piece
    for piece in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
        [[ ${#words[@]} -gt 0 && $rest != [[:space:]]* ]] || words+=("")
        words[-1]+=$piece
        rest=${rest#*"$piece"}
    done
    [[ $rest != [[:space:]]* ]] || words+=("")
    words[-1]+=${rest#"${rest%%[![:space:]]*}"}

    # Only the last piece, which is $2, gets replaced.
    local kept=${words[-1]%"$2"} candidate
    COMPREPLY=()
    while IFS=$'\t' read -r candidate _; do
        if [[ $candidate == "<files>" ]]; then
            compopt -o default
        else
            COMPREPLY+=("${candidate#"$kept"}")
        fi
    done < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
    [[ ${COMPREPLY[0]-} != *[=:] ]] || compopt -o nospace
}

complete -F _plait plait
