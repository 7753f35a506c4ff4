"""Whatever stops a command, it says so once and leaves nothing half written."""

import io
import os
import shutil
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from dsdlkit.cli.main import COMMANDS, main
from tests.core.processes import WITHOUT_PRIVILEGE, assert_one_message, command, script
from tests.support import EXAMPLES, ROOT, Outcome, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses devices and limits of Linux")

LINES = {
    "init": "init {out} --template semantic-map --class-list road,car",
    "validate": "validate {data}",
    "fix": "fix {data} {out}",
    "explain": "explain media-missing",
    "stats": "stats {data}",
    "report": "report {data} --output {out}",
    "convert": "convert {data} {out} --to voc --images copy",
    "evaluate": "evaluate semantic {data} {data}",
    "bindings": "bindings {data} --language python --output {out}",
    "diff": "diff {data} {data}",
    "migrate": "migrate {data} {out} --to 0.5.3",
    "docs": "docs {data} --output {out}",
    "generate": "generate --schemas {schemas} --output {out}",
    "completion": "completion bash",
}
READERS = [name for name, line in LINES.items() if "{data}" in line]
MEDIA_READERS = ["stats", "convert", "evaluate"]
WRITERS = [name for name, line in LINES.items() if "{out}" in line]
PRINTERS = [name for name in LINES if name not in WRITERS]


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(EXAMPLES / "semantic", tmp_path / "data") / "dataset.yaml"


@pytest.fixture
def words(data, tmp_path):
    """The words of a command line. The test must leave nothing beside the dataset."""
    paths = {"data": data, "out": tmp_path / "new" / "out", "schemas": ROOT / "schemas"}
    yield lambda name: [word.format(**paths) for word in LINES[name].split()]
    assert list(tmp_path.iterdir()) == [data.parent]


def test_every_command_is_tried():
    assert LINES.keys() == COMMANDS.keys()


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(("make", "reason"), [(os.mkfifo, "a pipe"), (Path.mkdir, "folder")])
def test_something_else_in_place_of_the_dataset(words, data, name, make, reason):
    data.unlink()
    make(data)
    assert_one_message(run(*words(name)), 2, reason)


@pytest.mark.parametrize("name", MEDIA_READERS)
@pytest.mark.parametrize(("make", "reason"), [(os.mkfifo, "a pipe"), (Path.mkdir, "a folder")])
def test_something_else_in_place_of_a_map(words, data, name, make, reason):
    (path := data.parent / "labels/village.png").unlink()
    make(path)
    assert_one_message(run(*words(name), "-j2"), 1, reason)
    assert run("validate", data, "--format=json").json["counts"] == {"media-unreadable": 1}


def test_files_that_may_not_be_read(words, data):
    code = WITHOUT_PRIVILEGE
    (data.parent / "labels/village.png").chmod(0)
    assert "media-unreadable" in script(code, *words("validate")).out
    assert_one_message(script(code, *words("convert")), 1, "Permission denied")
    data.chmod(0)
    assert_one_message(script(code, *words("stats")), 2, "Permission denied")


@pytest.mark.parametrize("name", PRINTERS)
def test_results_that_do_not_fit_on_the_disk(words, name):
    full = io.TextIOWrapper(io.FileIO("/dev/full", "w"), write_through=False)
    with redirect_stdout(full), redirect_stderr(io.StringIO()) as err:
        status = main(words(name))
    full.buffer.close()
    assert_one_message(Outcome(status, "", err.getvalue()), 2, "cannot write the output: No space")


@pytest.mark.parametrize("arguments", [["--help"], ["explain"]])
def test_python_does_not_complain_again_as_it_exits(arguments):
    with Path("/dev/full").open("w") as full:
        assert_one_message(command(*arguments, stdout=full), 2, "No space left")
        assert command(*arguments, stdout=full, stderr=full).status == 2


def test_a_closed_pipe(words):
    reader, writer = os.pipe()
    os.close(reader)
    outcome = command(*words("validate"), stdout=writer)
    os.close(writer)
    assert_one_message(outcome, 141, "closed the pipe")


@pytest.mark.parametrize("name", WRITERS)
def test_output_that_does_not_fit_on_the_disk(words, name):
    before = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    outcome = command(*words(name), before=f"sys.dont_write_bytecode = True\n{before}")
    assert_one_message(outcome, 2, "File too large")


def when(condition, action):
    """Code that acts at an audit event, also in a worker, which is forked."""
    return (
        "import os\nparent = os.getpid()\n"
        "def act(event, arguments):\n"
        f"    if {condition}:\n        {action}\n"
        "sys.addaudithook(act)"
    )


WRITING = "event in ('open', 'os.rename') and '.partial' in str(arguments[0])"
IN_A_WORKER = "event == 'open' and os.getpid() != parent and 'village.png' in str(arguments[0])"


@pytest.mark.parametrize("name", WRITERS)
def test_being_terminated_while_writing_and_again_while_cleaning_up(words, name):
    before = when(f"{WRITING} or event == 'os.rmdir'", "os.killpg(parent, signal.SIGTERM)")
    assert_one_message(command(*words(name), before=before), 143, "interrupted")


@pytest.mark.parametrize(
    ("name", "number"),
    [("validate", signal.SIGINT), ("convert", signal.SIGTERM), ("convert", signal.SIGHUP)],
)
def test_a_signal_to_the_whole_group_while_workers_run(words, name, number):
    before = "signal.signal(signal.SIGHUP, signal.SIG_DFL)\n"
    before += when(IN_A_WORKER, f"os.killpg(parent, {number})")
    assert_one_message(command(*words(name), "-j2", before=before), 128 + number, "interrupted")


@pytest.mark.parametrize("name", ["validate", *MEDIA_READERS, "report"])
def test_a_worker_that_crashes(words, name):
    before = when(IN_A_WORKER, "os.kill(os.getpid(), signal.SIGKILL)")
    assert_one_message(command(*words(name), "-j2", before=before), 2, "a worker process died")


@pytest.mark.parametrize(
    "action",
    [
        "signal.raise_signal(signal.SIGINT)",
        # What a compiled module does to an interruption, and what a finaliser does.
        "try: signal.raise_signal(signal.SIGINT)\n        except: raise ImportError from None",
        "import time, weakref; weakref.finalize(set(), signal.raise_signal, signal.SIGINT)\n"
        "        for _ in range(3000): time.sleep(0.01)",
    ],
)
def test_ctrl_c_during_an_import(words, action):
    before = when("event == 'import' and arguments[0] == 'numpy'", action)
    assert_one_message(command(*words("stats"), before=before), 130, "interrupted")


def test_a_command_in_this_process_leaves_its_signals_as_they_were():
    handlers = [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)]
    assert run("--version").status == 0
    assert [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)] == handlers
