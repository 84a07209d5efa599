"""The demos' scenarios run outside `tests/`, and must not download the search model either."""

import os

os.environ["FRONTDESK_EMBEDDINGS"] = "off"
