"""A lesson's file is checked in Python just as in the app."""

import pytest

from gatelab import Experiment, InputError
from gatelab.course.lessons import Lesson, shipped
from gatelab.course.viewpoint import VIEWS_ON, Viewpoint
from gatelab_tui.screens import explain, graph, views


def test_an_unknown_view_is_refused(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('title = "T"\n[[steps]]\ndo = "Look."\nsetup = {}\nview = { show = "deltas, deph" }\n')
    with pytest.raises(
        InputError, match=r"mine\.toml: step 1: Train has no view 'deph'; choose from .*depth"
    ):
        Lesson(path)


def test_a_lesson_can_name_just_the_views_that_the_app_has():
    assert set(VIEWS_ON["Train"]) == {view.name for view in views.VIEWS}
    assert set(VIEWS_ON["Compare"]) == {view.name for view in views.RACE_VIEWS}
    assert set(VIEWS_ON["Graph"]) == set(graph.VIEWS)
    assert set(VIEWS_ON["Explain"]) == set(
        explain.VIEWS | explain.STACK_VIEWS | explain.IMAGE_VIEWS | explain.TEXT_VIEWS
    )


def test_the_shipped_lessons_name_only_such_views():
    for step in (step for name in shipped() for step in Lesson(name).steps):
        assert set(Viewpoint.read(step.view).names + Viewpoint.read(step.then_view).names) <= set(
            VIEWS_ON[step.screen]
        )


@pytest.mark.parametrize(
    "settings",
    [
        {"noise": 0.5},
        {"gate": "AND", "size": 50},
        {"dataset": "encoder", "noise": 1},
        {"dataset": "lookup", "split": 0.5},
    ],
)
def test_a_setting_that_the_rows_would_ignore_is_refused(settings):
    for make in (Experiment, Experiment().configure):
        with pytest.raises(InputError) as refusal:
            make(**settings)
        assert refusal.value.setting == list(settings)[-1]


def test_the_files_of_both_sides_lie_beside_the_lesson(tmp_path):
    folder = tmp_path / "week"
    folder.mkdir()
    (folder / "w.json").write_text('{"layers": [{"W": [[1, 2]], "b": [3]}]}')
    step = 'do = "Race."\nscreen = "Compare"\nsetup = {}\nagainst = { weights = "w.json" }'
    (folder / "mine.toml").write_text(f'title = "T"\n[[steps]]\n{step}\n')
    race = Lesson(folder / "mine.toml").steps[0].start(folder)
    assert race.snapshots[0].params.tolist() == [1, 2, 3]
