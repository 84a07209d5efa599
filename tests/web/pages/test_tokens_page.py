from tests.support.workspaces import write_workspace


async def test_a_role_that_sees_no_costs_is_not_told_the_workspaces_models_or_prices(shop, tmp_path):
    folder = write_workspace(
        tmp_path / "inn",
        {"host": {"model": "ollama:house-blend"}},
        prices={"ollama:house-blend": {"input": 1, "output": 2}},
        sees={"user": "steps"},
        people={"ana": {"name": "Ana"}, "bea": {"name": "Bea", "role": "builder"}},
    )
    await shop.desk.add_workspace(folder)
    assert "house-blend" in (await shop.get("/tokens?workspace=inn&as=bea")).text
    page = (await shop.get("/tokens?workspace=inn&as=ana")).text
    assert "house-blend" not in page and "claude-haiku" in page
