after_shared_by_agents() {
  prints Connected claude mcp get troupe
}
