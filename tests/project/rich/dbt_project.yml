name: rich
version: "1.0.0"
config-version: 2
profile: rich
packages-install-path: packages
target-path: "{{ env_var('RICH_TARGET_PATH', 'target') }}"
