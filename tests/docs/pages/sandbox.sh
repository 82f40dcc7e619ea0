after_sandbox_and_memory_limit() {
  prints '"network":false' troupe config list --json
}
