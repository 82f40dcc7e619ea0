# On this page the server is broken whenever it is listed, so `list` must fail.
troupe() {
  if [[ $1 == list ]]; then ! command troupe "$@"; else command troupe "$@"; fi
}
