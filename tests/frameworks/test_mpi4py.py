"""A consumer that falls back from the buffer protocol to DLPack, before and after its fix."""

from environments import in_environments, python_of, reproduce

import cli


@in_environments("mpi4py-4.0.0", "mpi4py-4.0.3")
def test_only_the_old_release_ends_a_buffer_that_it_never_had(environment, tmp_path):
    source = "from mpi4py import MPI\ndef size(source): return len(MPI.buffer(source))"
    (tmp_path / "sizes.py").write_text(source)
    options = {"cwd": tmp_path, "env": {"MPI4PY_RC_INITIALIZE": 0}}
    run = cli.run("python:sizes:size", "--python", python_of(environment), **options)
    is_faulty = environment == "mpi4py-4.0.0"
    assert ("error double-release consumer size" in run.keys) == is_faulty, run.out
    assert reproduce(environment, "mpi4py_faults.releases_what_it_never_acquired()") == is_faulty
