northvale:
  target: dev
  outputs:
    dev: {type: duckdb, path: utility.duckdb, threads: 2, config_options: {autoinstall_known_extensions: false}}
