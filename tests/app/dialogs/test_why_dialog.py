async def test_enter_applies_the_best_trial_and_u_takes_it_back(opened):
    async with opened(l2=0.1, maxit=1500) as user:
        await user.press("n", "n", "y")
        await user.until("The best remedy: no L2 penalty solves 20 of 20")
        assert "The penalty has pulled the weights to 0." in user.prose
        await user.press("enter")
        assert (user.now.epoch, user.now.settings.l2) == (0, 0)
        assert "Started again with no L2 penalty" in user.text
        await user.press("u")
        assert (user.now.epoch, user.now.settings.l2) == (2, 0.1)


async def test_another_trial_can_be_picked_by_key_or_mouse(opened):
    async with opened(l2=0.1, maxit=1500) as user:
        await user.press("y")
        await user.until("The best remedy")
        await user.press("down")
        assert "Enter restarts with no L2 penalty" not in user.text
        await user.click(" tanh")
        await user.press("enter")
        assert (user.now.settings.text("activation"), user.now.settings.l2) == ("tanh", 0.1)


async def test_a_long_search_shows_progress_and_can_be_stopped(opened):
    async with opened(dataset="spiral", size=20_000, nnum=32, maxit=1_000_000) as user:
        before = user.now
        await user.press("y")
        await user.until("Training it as it is.*Space stops")
        assert "No trial has finished yet." in user.text
        await user.press("space")
        assert "Stopped. Space goes on." in user.text
        await user.press("enter")  # once it has stopped, so that no trial can finish meanwhile
        assert "No trial has finished yet." in user.text
        await user.press("escape")
        await user.until_true(lambda: not any(w.name == "why" and w.is_running for w in user.app.workers))
        assert user.now is before


async def test_it_works_for_the_rnn_too(opened):
    async with opened(rnn={"lr": 0, "length": 8, "maxit": 300}) as user:
        await user.press("y")
        await user.until("The best remedy")
        await user.press("enter")
        assert user.now.settings.lr > 0 and user.now.settings.length == 8


async def test_asking_leaves_the_loss_curve_as_it_was(opened):
    async with opened(maxit=1500) as user:
        await user.press(*"nnnnnn+nnn")
        before = user.now.timeline.losses().low.tolist()
        await user.press("y")
        await user.until("Enter restarts")
        await user.press("y")
        assert user.now.timeline.end == 9
        assert user.now.timeline.losses().low.tolist() == before
