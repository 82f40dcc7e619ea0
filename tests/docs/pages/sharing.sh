after_connect_the_agents() {
  prints Connected claude mcp get troupe
}
