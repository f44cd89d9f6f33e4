"""PyTorch's leak of empty tensors, as a user meets it."""

from environments import default_run, in_environments, printed_replay

import cli


@in_environments("torch-2.1.2")
def test_it_is_one_finding_with_its_trigger(environment):
    run = default_run(environment)
    finding = run.only(rule="missed-release")
    assert run.status == 1
    assert (finding["role"], finding["function"]) == ("consumer", "from_dlpack")
    assert finding["trigger"] == "no elements, NULL data"


@in_environments("torch-2.1.2")
def test_its_replay_command_shows_it_again(environment):
    replayed = cli.run_printed(printed_replay(default_run(environment), "missed-release"))
    assert replayed.status == 1
    assert "error[missed-release]" in replayed.out


@in_environments("torch-2.14.1")
def test_it_is_gone_from_the_current_release(environment):
    assert "missed-release" not in default_run(environment).rules
