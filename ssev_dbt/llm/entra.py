"""Tokens for Azure OpenAI from a Microsoft Entra ID login."""

import logging
import threading
from collections.abc import Callable

from ssev_dbt.core.errors import ModelError
from ssev_dbt.llm.endpoint import Endpoint

SCOPE = "https://cognitiveservices.azure.com/.default"


def token_provider(endpoint: Endpoint) -> Callable[[], str]:
    """Call it for each request: it keeps a token until that is about to expire."""
    try:
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider
    except ImportError:
        raise ModelError(
            f"There is no API key for {endpoint.shown}.",
            f"Set {endpoint.key_env or 'api_key_env'}, or install dbt-ssev's `azure` extra to log "
            "in with Microsoft Entra ID.",
        ) from None
    # With no handler, Python would print the library's account of every login that it tried.
    logging.getLogger("azure.identity").addHandler(logging.NullHandler())
    lock = threading.Lock()
    provider: Callable[[], str] | None = None

    def token() -> str:
        nonlocal provider
        try:
            with lock:  # one login serves every generator
                provider = provider or get_bearer_token_provider(DefaultAzureCredential(), SCOPE)
                return provider()
        except (AzureError, ValueError) as error:
            raise ModelError(
                f"There is no API key for {endpoint.shown}, and no Microsoft Entra ID login "
                f"({endpoint.quote(str(error))}).",
                f"Run `az login`, or set {endpoint.key_env or 'api_key_env'}.",
            ) from None

    return token
