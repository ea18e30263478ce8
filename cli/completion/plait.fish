# Completion of plait for fish. The command itself knows what may come next.

function __plait_candidates
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    $program --complete $words[2..] "$typed" 2>/dev/null
end

complete --command plait --no-files --arguments '(__plait_candidates | string match -v "<files>")'
complete --command plait --force-files --condition '__plait_candidates | string match -q "<files>"'
