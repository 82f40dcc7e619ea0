after_configuration() {
  prints read_text_file troupe tools files
}
