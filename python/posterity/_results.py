"""What the library says, in forms that a terminal and a notebook can show."""

import base64
import html
import json
from pathlib import Path
from typing import Any

from ._native import FilePath, call_for_text, lib, warn


def _with_infinities(record: dict[str, Any]) -> dict[str, Any]:
    return {key: float(value) if value in ("Inf", "-Inf", "NaN") else value for key, value in record.items()}


class Result(dict[str, Any]):
    """What the command's `--json` prints, as a dict that shows itself as the command's text."""

    def __init__(self, json_text: str, text: str) -> None:
        super().__init__(json.loads(json_text, object_hook=_with_infinities))
        self._text = text.rstrip("\n")

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._text)}</pre>"


def report_result(report: Any) -> Result:
    result = Result(call_for_text(lib.posterity_report_json, report), call_for_text(lib.posterity_report_text, report))
    if not lib.posterity_report_reliable(report):
        warn(result["verdict"])
    return result


class _Document(str):
    def save(self, path: FilePath) -> None:
        Path(path).write_text(self, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} characters; a notebook shows it, and save(path) writes it>"


class Figure(_Document):
    """The text of an SVG picture."""

    def _repr_html_(self) -> str:
        # As an image, so that its styles and names meet no others in the notebook.
        return (
            f'<img alt="A plot of the fit" src="data:image/svg+xml;base64,{base64.b64encode(self.encode()).decode()}">'
        )


class Page(_Document):
    """The text of an HTML page that stands alone."""

    def _repr_html_(self) -> str:
        return f'<iframe sandbox style="width:100%;height:45em;border:0" srcdoc="{html.escape(self)}"></iframe>'
