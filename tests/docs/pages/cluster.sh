before_gateway_replicas() {
  openssl rand -hex 16 >tokens
}
