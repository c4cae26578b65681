"""Keeps every test off the network, and loads the shared fixtures."""

import os

from hypothesis import settings

os.environ.update(
    DO_NOT_TRACK="1",
    DBT_SEND_ANONYMOUS_USAGE_STATS="false",
    NO_GCE_CHECK="true",
    AWS_EC2_METADATA_DISABLED="true",
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION="true",
    SNOWFLAKE_DISABLE_MINICORE="true",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_OFFLINE="1",
    DBT_DISABLE_VERSION_CHECK="1",
    VORTEX_DEV_MODE="true",
    ORT_DISABLE_TELEMETRY="1",
)
for name in [name for name in os.environ if name.startswith(("OPENAI_", "AZURE_OPENAI_", "SSEV_"))]:
    del os.environ[name]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100
)
settings.load_profile("seeded")

pytest_plugins = [
    "tests.support.command",
    "tests.support.engines",
    "tests.support.more_engines",
    "tests.support.scripted_model",
    "tests.support.shop",
]
