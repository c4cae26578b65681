insurance:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: insurance.duckdb
      config_options:
        autoinstall_known_extensions: false
