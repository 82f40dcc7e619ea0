add_files

after_connecting_a_client() {
  prints '# Troupe' troupe --config ~/config.toml call troupe files__read_text_file path=README.md
}

# That section's block has replaced the configuration.
after_repairing_schemas() {
  add_files
}

before_tokens() {
  openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -out chain.pem -keyout key.pem
}
