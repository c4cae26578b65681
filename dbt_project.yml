name: ssev
version: "0.1.0"
config-version: 2
require-dbt-version: [">=1.7.0", "<3.0.0"]

macro-paths: [macros]
# tests/ holds the Python package's tests, which are not for dbt to read.
test-paths: []
