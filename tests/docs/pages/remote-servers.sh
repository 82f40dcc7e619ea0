after_remote_servers() {
  prints open_issues env SEARCH_TOKEN=made-up troupe tools search
}
