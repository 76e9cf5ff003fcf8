async def test_a_worker_catches_up_with_what_another_added_to_a_thread(open_office, model):
    one, other = await open_office(), await open_office()
    answers = []

    for office, turns in ((one, 2), (other, 3), (one, 1), (other, 18), (one, 1)):
        for _ in range(turns):
            answers.append("Hello" + "!" * len(answers))
            model.will(answers[-1])
            await office.ask("Hi")

        assert await one.said() == answers
    assert await other.said() == answers
