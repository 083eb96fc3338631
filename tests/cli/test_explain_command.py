import json
from pathlib import Path

from pytest import approx

from reference import ARTICLE


def test_json_holds_every_intermediate(cli):
    Path("w.json").write_text(json.dumps({"layers": ARTICLE}))
    result = cli("explain", "--weights", "w.json", "--json").json
    assert result["loss"] == approx(0.9297801695781134)
    assert result["layers"][0]["delta"][1][2] == approx(-0.050427203271701346)
    assert result["layers"][0]["dW"][2] == approx([0.037959694159058345, 0.034269054409046915])


def test_epoch_n_leads_to_the_weights_after_n_plus_one(cli):
    common = ("--seed", 3, "--batch", 3, "--shuffle", "--freeze", "biases", "--json")
    after = cli("explain", "--epoch", 9, *common).json["after"]
    assert after == cli("train", "--maxit", 10, *common).json["layers"]
    assert after[1]["b"] == [0]


def test_markdown_keeps_names_as_text(cli):
    Path("t.csv").write_text("a$b,<i>_\\x,y\n0,1,1\n")
    text = cli("explain", "--data", "t.csv", "--markdown", "-n", 0).stdout
    assert r"\sigma(" in text and "<i>" not in text and "\\x" not in text
    assert text.count("$$") == 2 * text.count(r"\begin{aligned}")
    assert "a$b" not in text and text.replace(r"\$", "").count("$") % 2 == 0


def test_checking_sets_the_exit_status(cli):
    loss = cli("explain", "--seed", 1, "--json").json["loss"]
    for text, status in ((f'{{"loss": {loss:.3f}}}', 0), ('{"loss": 9.99}', 1), ('{"loss": ', 2)):
        Path("mine.json").write_text(text)
        assert cli("explain", "--seed", 1, "--check", "mine.json").exit_code == status


def test_a_corner_does_not_fail_the_gradient_check(cli):
    result = cli("explain", "--seed", 1, "--activation", "relu", "--gradient-check")
    assert result.exit_code == 0 and "not differentiable here" in result.stdout


def test_attention_is_refused_at_once_as_a_whole_epoch_and_explained_for_one_weight(cli):
    lookup = ["explain", "--seed", 1, "--dataset", "lookup", "--network", "attention(embed(x, 4))"]
    refusal = cli(*lookup)
    assert refusal.exit_code == 2 and "follow one weight with `explain --chain`" in refusal.output
    assert "∂C/∂w(Y1,h1) =" in cli(*lookup, "--chain", "Y1.h1").output
