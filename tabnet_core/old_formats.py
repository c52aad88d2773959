"""Runs and models of earlier formats, turned into today's as they are opened.

No other module knows of them, and nothing on the disk is rewritten. Each step takes one format to
the next. `tests/fixtures` has files that each release wrote.
"""

import base64
import json
from collections.abc import Callable
from pathlib import Path
from statistics import NormalDist
from typing import Any

Fields = dict[str, Any]

FORMAT_VERSION = 3  # of runs and of model files
_RULES_OF_FORMAT_2 = ["merged", "swapped", "sums", "formulas", "declared", "notations"]
_RULES_OF_FORMAT_3 = ["marks", "formats", "years", "clock"]


def upgraded_spec(record: Fields) -> Fields:
    """The spec in a run's `run.json`."""
    spec = record["spec"]
    if record["format_version"] > 2:
        return spec
    spec = spec | {"reading": _reading_to_3(spec["reading"])}
    # Not by its format: release 0.2.0 exported such a run as format 2, with its spec as it was.
    if record["versions"]["tabnet-lens"] != "0.1.0":
        return spec
    saw = " and saw the excluded columns" if spec["exclude"] else ""
    caution = (
        f"Version 0.1.0 made this run. Its XGBoost tried only one encoding of categories{saw}, "
        "so train it as a new run for a fair comparison."
    )
    return spec | {"warnings": [*spec["warnings"], caution]}


def _reading_to_3(reading: Fields) -> Fields:
    """New rows must be read as the table was, so the rules that the reader gained are off."""
    off = _RULES_OF_FORMAT_3 if "undo" in reading else _RULES_OF_FORMAT_2 + _RULES_OF_FORMAT_3
    if choices := reading.get("choices"):
        options = {
            key: set_to for key, set_to in choices["options"].items() if key != "is_format_1"
        }
        off = _RULES_OF_FORMAT_2 + off if choices["options"].get("is_format_1") else off
        reading = reading | {"choices": choices | {"options": options | {"off": off}}}
    # Its models know the codes of that time: offsets are not rounded, and text is a category.
    return reading | {"off": off, "plain_codes": True}


def unusable_models(record: Fields) -> tuple[str, ...]:
    """The stored models that must be fitted afresh for any new result."""
    saw_excluded = record["versions"]["tabnet-lens"] == "0.1.0" and record["spec"]["exclude"]
    return ("xgboost",) if saw_excluded else ()


def loose_result_files(folder: Path) -> list[Path]:
    """Format 1 had a file for each field of a result, and no checksums."""
    found = (p for p in folder.glob("[!.]*") if p.suffix in (".json", ".parquet", ".safetensors"))
    return sorted(path for path in found if path.name != "status.json")


def read_loose_result(
    stage: str, paths: list[Path], read_parquet: Callable[[bytes], Any]
) -> Fields:
    from safetensors.numpy import load

    readers: dict[str, Callable[[bytes], Any]] = {
        ".json": json.loads,
        ".parquet": read_parquet,
        ".safetensors": lambda content: (arrays := load(content)).get("__array__", arrays),
    }
    files = {path.stem: readers[path.suffix](path.read_bytes()) for path in paths}
    return upgraded_result(stage, _result_1_to_2(stage, files), b"")


def is_whole_model(path: Path) -> bool:
    """Without a checksum. A network is a safetensors file, and XGBoost's a JSON object."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "numpy"):
            return True
    except (OSError, SafetensorError):
        return path.is_file() and (content := path.read_bytes())[:1] + content[-1:] == b"{}"


def _result_1_to_2(stage: str, files: Fields) -> Fields:
    if stage in ("rankings", "tabnet_rankings", "other_san"):
        for key, ranking in files["index"]["rankings"].items():
            ranking |= {"scores": files[key].pop("scores"), "details": files[key]}
        return files["index"]
    if stage in ("lesson_layers", "lesson_forming", "lesson_rivals"):
        return files["result"]
    if stage in ("tabnet", "pretrain"):
        return files | {"history": files["history"].assign(trial=0)}
    if stage == "retraining":
        return {"by_evaluator": files}
    return files["faithfulness"] if stage == "faithfulness" else files


def upgraded_result(stage: str, fields: Fields, version: bytes) -> Fields:
    """A result names its own format, from 3 on, since an old run may gain new results."""
    convert = None if version else _RESULTS_2_TO_3.get(stage)
    return fields | convert(fields) if convert else fields


def _masks_2_to_3(fields: Fields) -> Fields:
    """It held every member's masks."""
    sample, facts = fields["sample"], fields["facts"]
    typical = {name: sample[name][facts["member"]] for name in ("masks", "step_shares")}
    return {"steps": sample | facts | typical | {"aggregate": sample["aggregates"].mean(axis=0)}}


def _training_2_to_3(fields: Fields) -> Fields:
    """Its checks took all rows as independent, and an R² below zero could count as learned."""
    if (summary := fields.get("summary")) is None:
        return {}
    check = summary["check"]
    check["beats_baseline"] &= check["metric"] != "r2" or check["score"] > 0
    if ranges := summary.get("ranges"):
        bands, limits = ranges["bands"], _wilson(ranges["held"], ranges["rows"], 0.05)
        bands["low"], bands["high"] = _wilson(bands["held"], bands["rows"], 0.05)
        ranges["interval"] = {"estimate": ranges["held"], "low": limits[0], "high": limits[1]}
    if probabilities := summary.get("probabilities"):
        bands = probabilities["bands"]
        bands["low"], bands["high"] = _wilson(bands["seen"], bands["rows"], 0.05 / len(bands))
    return {}


def _wilson(share: Any, rows: Any, error_rate: float) -> tuple[Any, Any]:
    weight = NormalDist().inv_cdf(1 - error_rate / 2) ** 2 / rows
    centre, half = share + weight / 2, (weight * share * (1 - share) + weight**2 / 4) ** 0.5
    return (centre - half) / (1 + weight), (centre + half) / (1 + weight)


# By stage: the fields that are new or changed.
_RESULTS_2_TO_3: dict[str, Callable[[Fields], Fields]] = {
    "tabnet": _training_2_to_3,
    "masks": _masks_2_to_3,
    # It also held SHAP's choice, and controls.
    "faithfulness": lambda fields: {"changes": fields["moves"][[0, 2, 3]]},
}


def upgraded_model(description: Fields, version: int) -> Fields:
    if version < 2:
        history = description["history"]
        history["trial"] = [0] * len(history["epoch"])
        description["features"] |= {"calendar": [], "trendless": []}
        description |= {"log_ceiling": None, "closed": [], "ranges": None}
    return description


def upgraded_xgboost(content: bytes, read_trees: Callable[[bytes], Any]) -> Fields:
    """The fields of a run's stored XGBoost."""
    if content.startswith(b'{"'):
        return json.loads(content)
    # Format 1: XGBoost's own file, with our fields among its attributes.
    fields = json.loads(read_trees(content).attr("tabnet_lens"))
    booster = {name: fields.pop(name) for name in ("centre", "scale")}
    booster |= {"trees": base64.b64encode(content).decode(), "inputs": {"parts": [], "means": []}}
    return fields | {"boosters": [booster]}
