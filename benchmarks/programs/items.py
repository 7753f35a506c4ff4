"""Taking a dataset's samples one at a time."""

from benchmarks.programs import Answer


def one_by_one(folder: str, sliced: bool) -> Answer:
    from dsdlkit import load

    dataset = load(folder)
    samples = (dataset[at : at + 1][0] if sliced else dataset[at] for at in range(len(dataset)))
    objects = [len(sample.instances) for sample in samples]
    return {"samples": len(objects), "objects": sum(objects)}
