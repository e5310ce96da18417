"""What `explain` and `profile` give."""

import json
from typing import Any


class Report:
    """It prints as the command line's report, and shows as a table in a notebook."""

    def __init__(self, text: str, as_json: str, html: str) -> None:
        self._text = text
        self._html = html
        #: The figures, under the keys of the command line's `--json`.
        self.data: dict[str, Any] = json.loads(as_json)

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        return self._html
