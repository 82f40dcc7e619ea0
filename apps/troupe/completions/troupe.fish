# Fish completion for troupe.

complete -c troupe -f -a '(troupe complete -- (commandline -cp | string collect) 2>/dev/null)'
complete -c troupe -l config -r -F
complete -c troupe -l project -x -a '(__fish_complete_directories)'
complete -c troupe -n 'contains -- -- (commandline -opc)' -F
