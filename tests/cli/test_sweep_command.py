from pathlib import Path


def test_a_sweep_is_plotted_and_never_overwrites(cli):
    command = ("sweep", "-n", 2, "-n", 3, "--runs", 3, "--maxit", 50, "--plot")
    assert cli(*command, "shares.svg").exit_code == 0
    assert "solved" in Path("shares.svg").read_text()
    assert "exists already" in cli(*command, "shares.svg").stderr
    assert cli(*command, "shares.gif").exit_code == 2


def test_the_json_names_the_settings_that_did_not_vary(cli):
    (cell,) = cli("sweep", "--runs", 2, "--maxit", 5, "--json").json["cells"]
    assert (cell["lr"], cell["nnum"], cell["runs"]) == (1, [4], 2)
