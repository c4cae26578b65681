rich:
  target: dev
  outputs:
    dev: &dev
      type: duckdb
      path: rich.duckdb
      schema: "{{ env_var('RICH_SCHEMA', 'main') }}"
      config_options:
        autoinstall_known_extensions: false
    twin: *dev
    prod:
      <<: *dev
      schema: prod
