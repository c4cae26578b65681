harborline:
  target: dev
  outputs:
    dev: {type: duckdb, path: insurer.duckdb, threads: 2, config_options: {autoinstall_known_extensions: false}}
