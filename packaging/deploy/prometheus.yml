# Reads one gateway's metrics. The file troupe-token, beside this one, holds a token from
# `troupe token add prometheus --metrics`.
global:
  scrape_interval: 15s
scrape_configs:
  - job_name: troupe
    scheme: https
    authorization:
      credentials_file: troupe-token
    static_configs:
      - targets: ["mcp.example.com:443"]
