"""The official SDK. This runs in an environment of its own."""

from pathlib import Path
from tempfile import TemporaryDirectory

from dsdl.dataset import CheckDataset, DSDLDataset, Report
from dsdl.parser import dsdl_parse

from benchmarks.programs import Answer, clocked


def check(folder: str) -> Answer:
    """What `dsdl check` does with the samples. Its pictures and its report are left out."""
    dataset = f"{folder}/dataset.yaml"
    exec(dsdl_parse(dataset, dsdl_library_path=""), {})

    def work() -> Answer:
        samples = DSDLDataset.load_samples(dataset, "samples")
        with TemporaryDirectory() as scratch:
            report = Report(str(Path(scratch, "report.md")))
            sample_type = "InstanceSegmentationSample[cdom=Classes]"
            sound = CheckDataset(report, samples, sample_type, _location(folder))
        return {"samples": len(samples), "findings": len(samples) - len(sound)}

    return clocked(work)


def _location(folder: str) -> dict[str, str]:
    return {"type": "LocalFileReader", "working_dir": folder}
