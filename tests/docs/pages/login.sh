before_in_a_host() {
  troupe add tracker "$TRACKER_URL"
  troupe logout tracker
}

after_in_a_host() {
  prints closed troupe call tracker close_issue
}
